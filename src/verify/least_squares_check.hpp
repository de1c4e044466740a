#pragma once

#include <optional>

#include "verify/reference_operator.hpp"

namespace dspmv {

/// What LSQR says of its x, in the units of the reference and with b near 1. The vectors are whole.
struct LeastSquaresClaim {
  std::vector<double> b{};
  std::vector<double> x{};
  double damp = 0;
  bool scales_columns = false;

  double rhs_norm = 0;
  double residual_norm = 0;
  double first_alpha = 0;
  double matrix_norm = 0;
  Count iterations = 0;
  std::optional<double> tolerance{};  ///< Unless it has not converged.
};

/// Recomputes the norms, and that x passes one of Paige and Saunders' two tests.
template <Scalar T>
Verdict check_least_squares(const ReferenceOperator<T>& a, const LeastSquaresClaim& claim);

}  // namespace dspmv
