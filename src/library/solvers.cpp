#include "dspmv/solvers.hpp"

#include <bit>

#include "dist/matrix/symmetry.hpp"
#include "dist/vector/units.hpp"
#include "library/arguments.hpp"
#include "library/operator_state.hpp"
#include "problems/complexified_map.hpp"
#include "problems/least_squares.hpp"
#include "problems/spectrum.hpp"
#include "solvers/eigen/results.hpp"

namespace dspmv {
namespace library {
namespace {

/// Collective. For EigsOptions or SvdsOptions, and an operator that has `available` values.
void require_spectrum_options(const Comm& comm, const auto& options, Which which, Index available) {
  require_limits(comm, options.tolerance, options.max_iterations);
  require_same(comm, "options",
               {1.0 * options.k, 1.0 * static_cast<int>(which), options.basis ? 1.0 : 0.0,
                1.0 * options.basis.value_or(0), std::bit_cast<double>(options.seed)});
  const Count most = std::min<Count>(available, most_values);
  if (options.k < 1 || options.k > most) {
    throw SharedError(bad_input("k is {}, but this operator allows 1 to {}", options.k, most));
  }
}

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

/// Collective.
template <Scalar T>
void require_hermitian(const DistributedCsr<T>& a) {
  if (const std::optional<Asymmetry> worst = find_asymmetry(a, false)) {
    throw SharedError(bad_input("{}", describe_asymmetry(*worst)));
  }
}

Obstacle obstacle_of(Ending ending) {
  if (ending == Ending::converged) return Obstacle::none;
  return ending == Ending::at_rounding ? Obstacle::rounding : Obstacle::iterations;
}

Obstacle obstacle_of(LsqrStop stop) {
  if (is_converged(stop)) return Obstacle::none;
  if (stop == LsqrStop::iterations) return Obstacle::iterations;
  return stop == LsqrStop::condition ? Obstacle::condition : Obstacle::rounding;
}

/// Collective. The vectors are those of the domain, and then those of the range.
template <Scalar T>
std::pair<SpectralValues, std::vector<HostColumns<T>>> find_spectrum(SpectrumProblem<T> problem) {
  Spectrum<T> spectrum = problem.solve();
  Results<T> results = take_results(spectrum, problem.exponent());
  return {{spectrum.ending == Ending::converged, obstacle_of(spectrum.ending), spectrum.splits_tie, spectrum.iterations,
           results.values, results.residuals},
          std::move(results.sides)};
}

/// Collective. One vector at a time, so that they are never all held twice.
template <Scalar T>
std::vector<std::vector<Standard<T>>> for_user(const Comm& comm, HostColumns<T> columns) {
  return collectively(comm, [&] {
    std::vector<std::vector<Standard<T>>> vectors;
    vectors.reserve(columns.size());
    for (std::vector<T>& column : columns) vectors.push_back(to_numbers<Standard<T>>(std::move(column)));
    return vectors;
  });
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
Eigenpairs<T> eigs(const LinearOperator<T>& a, const EigsOptions& options) {
  const Comm& comm = library::session_of(a)->enter().comm;
  LinearMap<library::ScalarOf<T>>& map = library::map_of(a);
  library::require_square("eigs", map.rows(), map.cols(), "svds");
  library::require_spectrum_options(comm, options, options.which, a.rows());
  if (map.has_entries()) library::require_hermitian(library::matrix_of(a).csr());
  auto [values, vectors] = library::find_spectrum(SpectrumProblem(map, EigsRequest{options}));
  return {std::move(values), library::for_user(comm, std::move(vectors[0]))};
}

template <Number T>
SingularTriplets<T> svds(const LinearOperator<T>& a, const SvdsOptions& options) {
  const Comm& comm = library::session_of(a)->enter().comm;
  library::require_spectrum_options(comm, options, Which::largest, std::min(a.rows(), a.cols()));
  auto [values, vectors] =
      library::find_spectrum(SpectrumProblem(library::map_of(a), SvdsRequest<Wide<library::ScalarOf<T>>>{options}));
  return {std::move(values), library::for_user(comm, std::move(vectors[1])),
          library::for_user(comm, std::move(vectors[0]))};
}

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
#define DSPMV_SOLVERS_FOR(T, unused) \
  DSPMV_FUNCTION_FOR(T, eigs) DSPMV_FUNCTION_FOR(T, svds) DSPMV_LSQR_FOR(T, LinearOperator<T>)
// NOLINTEND(bugprone-macro-parentheses)
DSPMV_FOR_EACH_NUMBER(std::complex, DSPMV_SOLVERS_FOR, )
DSPMV_LSQR_FOR(std::complex<float>, SparseMatrix<float>)
DSPMV_LSQR_FOR(std::complex<double>, SparseMatrix<double>)

}  // namespace dspmv
