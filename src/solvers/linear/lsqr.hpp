#pragma once

#include <limits>
#include <optional>

#include "dist/operator.hpp"
#include "solvers/linear/lsqr_recurrence.hpp"
#include "solvers/monitor.hpp"

namespace dspmv {

/// What each row, or else each column, must meet if no tolerance is given.
template <Scalar T>
inline constexpr double most_backward_error = by_precision<T>(1e-5, 1e-11);

template <Scalar T>
struct LsqrSettings {
  double damp = 0;

  /// Paige and Saunders' atol and btol. Without it, the run goes on until x itself is right.
  std::optional<double> tolerance{};
  std::optional<double> condition_limit{};
  Count most_iterations = default_most_iterations;

  /// Factors for the columns, or null. They change the path, but not the problem: the penalty stays on x.
  const Vector<T>* scales = nullptr;

  /// Of the damped and scaled matrix, if it is known. It keeps the tests from growing lax in a long run.
  double frobenius = std::numeric_limits<double>::infinity();
};

constexpr bool is_converged(LsqrStop stop) {
  return stop == LsqrStop::compatible || stop == LsqrStop::optimal;
}

template <Scalar T>
struct LsqrResult {
  LsqrStop stop = LsqrStop::running;
  Count iterations = 0;
  double matrix_norm = 0;  ///< As the tests took it: at most the Frobenius norm of the damped and scaled matrix.
  std::optional<double> condition{};  ///< An estimate for that matrix, in that norm, once the steps have shown any.
  double residual_norm = 0;           ///< |b - A x|, measured with a product.
  double rhs_norm = 0;
  double first_alpha = 0;  ///< |A^H b| / |b|
  History history{};

  // Only if no tolerance was given.
  std::optional<double> error{};        ///< An estimate, relative to the largest element of x.
  std::optional<Vector<T>> residual{};  ///< The one that was tested: this rank's rows of A, and then of the damping.

  [[nodiscard]] bool has_met_a_test() const { return is_converged(stop); }
};

/// Collective. Minimises |A x - b|^2 + damp^2 |x|^2, from the x that is given.
template <Scalar T>
LsqrResult<T> solve_by_lsqr(Operator<T>& a, Operator<T>& adjoint, const Vector<T>& b, Vector<T>& x,
                            const LsqrSettings<T>& options, const Monitor<T>& monitor = {});

}  // namespace dspmv
