#pragma once

#include <optional>

#include "verify/reference_operator.hpp"

namespace dspmv {

/// What a solver says of A X = B.
template <Scalar T>
struct LinearSystemClaim {
  int width = 1;
  std::vector<T> b{};  ///< Row by row, as is X.
  std::vector<T> x{};
  std::vector<Extended> rhs_norms{};
  std::vector<Extended> residual_norms{};
  std::optional<double> tolerance{};  ///< If every column is said to be solved.
};

/// Takes one pass over the matrix. A solved column must have a residual within the tolerance of b, or within rounding
/// of |A| |x| + |b|, both as it is and with the rows scaled to length 1. So scaled, it must also be smaller than b.
template <Scalar T>
Verdict check_linear_system(const ReferenceOperator<T>& a, const LinearSystemClaim<T>& claim);

}  // namespace dspmv
