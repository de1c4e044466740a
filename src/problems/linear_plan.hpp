#pragma once

// Which methods and preconditioners are tried on a system, and in what order.

#include <vector>

#include "problems/matrix_survey.hpp"
#include "solvers/linear/methods.hpp"

namespace dspmv {

/// Checkpoints store the numbers.
enum class Preconditioning : std::uint8_t {
  automatic,
  amg,
  jacobi,
  none,
  given,  ///< The caller's own.
};

constexpr std::string_view name_of(Preconditioning kind) {
  constexpr std::array names{"auto", "amg", "jacobi", "none", "given"};
  return names.at(static_cast<std::size_t>(kind));
}

struct Attempt {
  LinearMethod method = LinearMethod::automatic;
  Preconditioning preconditioner = Preconditioning::automatic;
  Count patience = 0;  ///< The iterations in which the residual must fall tenfold, or 0 for any number.

  void list_fields(auto& visit) { visit("method", method, "preconditioner", preconditioner, "patience", patience); }
};

/// Throws bad input, on all ranks alike, if a preconditioner that is named does not apply to such a matrix.
void require_to_apply(Preconditioning kind, const MatrixSurvey& matrix);

/// The first is the one that suits the matrix best, and each other is for when those before it have failed. What is
/// `wanted` by name is in all of them, or is refused in the same way.
std::vector<Attempt> plan_attempts(const MatrixSurvey& matrix, Attempt wanted, bool can_factorize);

}  // namespace dspmv
