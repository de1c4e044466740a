#pragma once

#include <optional>

#include "verify/reference_operator.hpp"

namespace dspmv {

/// What shows an x to be right, row by row or column by column.
template <WideScalar V>
struct ResidualCertificate {
  std::vector<V> r{};          ///< Near b - A x, and then -damp x if there is damping. A^H r is near 0.
  bool is_compatible = false;  ///< Whether b - A x is itself near 0, in each row.
  double tolerance = 0;
};

/// What LSQR says of its x, in the units of the reference and with b near 1. The vectors are whole.
template <WideScalar V>
struct LeastSquaresClaim {
  std::vector<V> b{};
  std::vector<V> x{};
  double damp = 0;
  bool scales_columns = false;

  double rhs_norm = 0;
  double residual_norm = 0;
  double first_alpha = 0;
  double matrix_norm = 0;
  Count iterations = 0;

  // A run that has converged has one of these.
  std::optional<double> tolerance{};
  std::optional<ResidualCertificate<V>> certificate{};
};

/// Recomputes the norms, and that x passes one of Paige and Saunders' two tests, or those of its rows and columns.
template <Scalar T>
Verdict check_least_squares(const ReferenceOperator<T>& a, const LeastSquaresClaim<Wide<T>>& claim);

}  // namespace dspmv
