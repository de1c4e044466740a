#include <bit>

#include "dist/matrix/row_transfer.hpp"
#include "dist/matrix/symmetry.hpp"
#include "dspmv/solvers.hpp"
#include "library/arguments.hpp"
#include "library/node_hints.hpp"
#include "library/operator_state.hpp"
#include "problems/eigen/eigenproblem.hpp"
#include "problems/singular_values.hpp"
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

/// Collective. Returns the mass as the solvers take it.
template <Number T>
StoredMatrix<ScalarOf<T>>* require_eigenproblem(const LinearOperator<T>& a, const SparseMatrix<T>* mass,
                                                const EigsOptions& options) {
  const Comm& comm = session_of(a)->enter().comm;
  const LinearMap<ScalarOf<T>>& map = map_of(a);
  require_square("eigs", map.rows(), map.cols(), "svds");
  require_spectrum_options(comm, options, options.which, a.rows());
  const std::complex<double> near = options.near.value_or(0);
  require_same(comm, "options",
               {options.near ? 1.0 : 0.0, near.real(), near.imag(), 1.0 * static_cast<int>(options.method),
                mass != nullptr ? 1.0 : 0.0});
  if (options.method > EigsMethod::power) throw SharedError(bad_input("there is no such method"));
  if (options.method == EigsMethod::power && (options.k > 1 || options.which != Which::magnitude)) {
    throw SharedError(bad_input("the power method finds one value, that of the largest magnitude"));
  }
  if (!std::isfinite(std::abs(near))) throw SharedError(bad_input("near must be finite"));
  if (mass == nullptr) return nullptr;
  require_spread_alike(a, *mass, "mass");
  return &matrix_of(*mass);
}

Obstacle obstacle_of(Ending ending) {
  if (ending == Ending::converged) return Obstacle::none;
  if (ending == Ending::at_rounding || ending == Ending::only_zeros) return Obstacle::rounding;
  if (ending == Ending::ill_conditioned) return Obstacle::condition;
  return ending < Ending::at_rounding ? Obstacle::iterations : Obstacle::stalled;
}

/// Collective.
template <Scalar T>
std::pair<SpectralValues, Results<T>> outcome_of(Spectrum<T> spectrum, int exponent) {
  Results<T> results = take_results(spectrum, exponent);
  return {{spectrum.ending == Ending::converged, obstacle_of(spectrum.ending), spectrum.splits_tie, spectrum.iterations,
           results.values, results.residuals},
          std::move(results)};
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
template <Number T>
Eigenpairs<T> find_hermitian(const LinearOperator<T>& a, const SparseMatrix<T>* mass, const EigsOptions& options,
                             const NodeHints<T>& nodes) {
  StoredMatrix<ScalarOf<T>>* stored_mass = require_eigenproblem(a, mass, options);
  const Context& context = session_of(a)->context();
  LinearMap<ScalarOf<T>>& map = map_of(a);
  if (options.near.value_or(0).imag() != 0) throw SharedError(bad_input("near must be real, as the values are"));
  if (const auto worst = map.has_entries() ? find_asymmetry(matrix_of(a).csr(), false) : std::nullopt) {
    throw SharedError(bad_input("{}; general_eigs takes any square matrix", describe_asymmetry(*worst)));
  }
  const bool may_use_multigrid =
      map.has_entries() && !options.near && options.which == Which::smallest &&
      (options.method == EigsMethod::automatic || options.method == EigsMethod::preconditioned);
  const AdoptedHints<T> hints(context, map.rows(), nodes, may_use_multigrid);
  Eigenproblem problem(map, stored_mass, EigsRequest{options}, hints.get());
  auto [values, results] = outcome_of(problem.solve(), problem.exponent());
  return {std::move(values), for_user(context.comm, std::move(results.sides[0]))};
}

/// Collective.
template <Scalar T>
GeneralEigenpairs<Real<T>> solve_general(LinearMap<T>& a, StoredMatrix<T>* mass, const EigsOptions& options) {
  EigsRequest request{options};
  request.is_general = true;
  Eigenproblem problem(a, mass, request);
  auto [common, results] = outcome_of(problem.template solve<ComplexOf<T>>(), problem.exponent());

  return {common.converged,         common.obstacle,
          common.splits_tie,        common.iterations,
          results.complex_values(), common.residuals,
          results.conditions,       for_user(a.rows().comm(), std::move(results.sides[0]))};
}

/// Collective.
template <RealScalar R>
StoredMatrix<Complex<R>> complex_copy_of(const DistributedCsr<R>& a) {
  const GlobalCsr<Complex<double>> rows = collectively(a.context->comm, [&]() -> GlobalCsr<Complex<double>> {
    const GlobalCsr<double> real = download_rows(a.device(), a.local, *a.distribution, {0, a.local.rows});
    return {real.cols, real.starts, real.columns, {real.values.begin(), real.values.end()}};
  });
  return {upload_rows<Complex<R>>(*a.context, rows, a.rows(), a.cols(), Lifetime::kept), Lifetime::kept};
}

/// Collective.
template <Number T>
GeneralEigenpairsOf<T> find_general(const LinearOperator<T>& a, const SparseMatrix<T>* mass,
                                    const EigsOptions& options) {
  StoredMatrix<ScalarOf<T>>* stored_mass = require_eigenproblem(a, mass, options);
  if constexpr (std::floating_point<T>) {
    if (options.near.value_or(0).imag() != 0 && map_of(a).has_entries()) {  // the factors will be complex anyway
      StoredMatrix<Complex<T>> copy = complex_copy_of(matrix_of(a).csr());
      if (mass == nullptr) return solve_general<Complex<T>>(copy, nullptr, options);
      StoredMatrix<Complex<T>> copy_of_mass = complex_copy_of(stored_mass->csr());
      return solve_general<Complex<T>>(copy, &copy_of_mass, options);
    }
  }
  return solve_general(map_of(a), stored_mass, options);
}

}  // namespace
}  // namespace library

template <Number T>
Eigenpairs<T> eigs(const LinearOperator<T>& a, const EigsOptions& options,
                   const NodeHints<std::type_identity_t<T>>& nodes) {
  return library::find_hermitian<T>(a, nullptr, options, nodes);
}

template <Number T>
Eigenpairs<T> eigs(const LinearOperator<T>& a, const SparseMatrix<T>& mass, const EigsOptions& options,
                   const NodeHints<std::type_identity_t<T>>& nodes) {
  return library::find_hermitian<T>(a, &mass, options, nodes);
}

template <Number T>
GeneralEigenpairsOf<T> general_eigs(const LinearOperator<T>& a, const EigsOptions& options) {
  return library::find_general<T>(a, nullptr, options);
}

template <Number T>
GeneralEigenpairsOf<T> general_eigs(const LinearOperator<T>& a, const SparseMatrix<T>& mass,
                                    const EigsOptions& options) {
  return library::find_general<T>(a, &mass, options);
}

template <Number T>
SingularTriplets<T> svds(const LinearOperator<T>& a, const SvdsOptions& options) {
  const Comm& comm = library::session_of(a)->enter().comm;
  library::require_spectrum_options(comm, options, Which::largest, std::min(a.rows(), a.cols()));
  SingularValueProblem problem(library::map_of(a), SvdsRequest<Wide<library::ScalarOf<T>>>{options});
  auto [values, results] = library::outcome_of(problem.solve(), problem.exponent());
  return {std::move(values), library::for_user(comm, std::move(results.sides[1])),
          library::for_user(comm, std::move(results.sides[0]))};
}

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define DSPMV_SPECTRA_FOR(T, unused)                                                                                  \
  template Eigenpairs<T> eigs(const LinearOperator<T>&, const EigsOptions&, const NodeHints<T>&);                     \
  template Eigenpairs<T> eigs(const LinearOperator<T>&, const SparseMatrix<T>&, const EigsOptions&,                   \
                              const NodeHints<T>&);                                                                   \
  template GeneralEigenpairsOf<T> general_eigs(const LinearOperator<T>&, const EigsOptions&);                         \
  template GeneralEigenpairsOf<T> general_eigs(const LinearOperator<T>&, const SparseMatrix<T>&, const EigsOptions&); \
  DSPMV_FUNCTION_FOR(T, svds)
// NOLINTEND(bugprone-macro-parentheses)
DSPMV_FOR_EACH_NUMBER(std::complex, DSPMV_SPECTRA_FOR, )

}  // namespace dspmv
