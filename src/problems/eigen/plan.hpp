#pragma once

// Which methods are tried on an eigenproblem, and in what order.

#include <functional>
#include <vector>

#include "problems/eigen/request.hpp"

namespace dspmv {

struct EigenAttempt {
  EigsMethod method = EigsMethod::iterative;
  bool may_give_way = false;       ///< If it is slow, or would be.
  bool is_only_for_zeros = false;  ///< It is skipped unless the attempt before it has found nothing else.

  bool operator==(const EigenAttempt& other) const {
    return method == other.method && may_give_way == other.may_give_way;
  }
  void list_fields(auto& visit) { visit("method", method, "may_give_way", may_give_way); }
};

struct DiagonalSurvey {
  bool is_positive = false;
  double contrast = 1;  ///< The largest element over the least.
};

struct EigenFacts {
  Index rows = 0;
  std::optional<Count> entries{};  ///< Unless only products are known.
  bool has_mass = false;
  bool is_mass_invertible_at_once = true;  ///< It is diagonal, and has no zero there.
  bool has_hints = false;                  ///< For multigrid.
  bool can_factorize = false;
  std::function<DiagonalSurvey()> diagonal{};  ///< Collective.
};

/// Collective. The first suits the problem best, and each other is for when those before it have failed. A method that
/// is named stands alone, or is refused as bad input.
std::vector<EigenAttempt> plan_eigen_attempts(const EigenFacts& facts, const EigsRequest& request);

}  // namespace dspmv
