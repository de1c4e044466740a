#include "problems/least_squares.hpp"

#include "dist/vector/units.hpp"
#include "dspmv/solvers.hpp"
#include "library/arguments.hpp"
#include "library/operator_state.hpp"
#include "problems/complexified_map.hpp"

namespace dspmv {
namespace library {
namespace {

/// Collective.
void require_lsqr_options(const Comm& comm, const LsqrOptions& options) {
  const double limit = options.condition_limit.value_or(1);
  require_limits(comm, options.tolerance, options.max_iterations);
  require_same(comm, "options", {options.damp, options.condition_limit ? 1.0 : 0.0, limit});
  if (!std::isfinite(options.damp) || options.damp < 0) {
    throw SharedError(bad_input("damp must be finite and not negative, unlike {}", options.damp));
  }
  if (std::isnan(limit) || limit < 1) throw SharedError(bad_input("condition_limit must be at least 1, not {}", limit));
}

Obstacle obstacle_of(LsqrStop stop) {
  if (is_converged(stop)) return Obstacle::none;
  if (stop == LsqrStop::iterations) return Obstacle::iterations;
  return stop == LsqrStop::condition ? Obstacle::condition : Obstacle::rounding;
}

/// Collective.
template <Scalar T>
LeastSquares solve_least_squares(const Context& context, LinearMap<T>& a, std::span<const Standard<T>> b,
                                 std::span<Standard<T>> x, const LsqrOptions& options) {
  require_lsqr_options(context.comm, options);
  Vector<T> rhs = vector_from<T>(context, "b", b, a.rows());
  Vector<T> solution = vector_from<T>(context, "x", x, a.cols());

  LeastSquaresProblem<T> problem(a, std::move(rhs), {options});
  const LsqrResult<T> result = problem.solve(solution);
  const double residual_norm = scaled_back(result.residual_norm, problem.rhs_exponent(), "the norm of the residual");
  context.device->transfer(x.data(), solution.view().data, solution.view().bytes());
  return {result.has_met_a_test(), obstacle_of(result.stop), result.iterations, residual_norm,
          result.condition.value_or(0)};
}

}  // namespace
}  // namespace library

template <Number T>
LeastSquares lsqr(const LinearOperator<T>& a, std::span<const std::type_identity_t<T>> b,
                  std::span<std::type_identity_t<T>> x, const LsqrOptions& options) {
  return library::solve_least_squares(library::session_of(a)->enter(), library::map_of(a), b, x, options);
}

template <std::floating_point T>
LeastSquares lsqr(const SparseMatrix<T>& a, std::span<const std::complex<std::type_identity_t<T>>> b,
                  std::span<std::complex<std::type_identity_t<T>>> x, const LsqrOptions& options) {
  ComplexifiedMap<T> map(library::matrix_of(a));
  return library::solve_least_squares(library::session_of(a)->enter(), map, b, x, options);
}

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define DSPMV_LSQR_FOR(T, Operand) \
  template LeastSquares lsqr(const Operand&, std::span<const T>, std::span<T>, const LsqrOptions&);
#define DSPMV_LSQR_OF_OPERATOR_FOR(T, unused) DSPMV_LSQR_FOR(T, LinearOperator<T>)
// NOLINTEND(bugprone-macro-parentheses)
DSPMV_FOR_EACH_NUMBER(std::complex, DSPMV_LSQR_OF_OPERATOR_FOR, )
DSPMV_LSQR_FOR(std::complex<float>, SparseMatrix<float>)
DSPMV_LSQR_FOR(std::complex<double>, SparseMatrix<double>)

}  // namespace dspmv
