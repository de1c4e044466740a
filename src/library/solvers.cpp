#include "dspmv/solvers.hpp"

#include "dist/matrix/transforms.hpp"
#include "dist/vector/units.hpp"
#include "library/arguments.hpp"
#include "library/map.hpp"
#include "library/normalized.hpp"
#include "solvers/eigen/results.hpp"
#include "solvers/linear/lsqr.hpp"

namespace dspmv {
namespace library {
namespace {

/// Collective.
void require_limits(const Comm& comm, std::optional<double> tolerance, Count most_iterations) {
  require_same(comm, "options", {tolerance ? 1.0 : 0.0, tolerance.value_or(0), static_cast<double>(most_iterations)});
  if (tolerance && (std::isnan(*tolerance) || *tolerance <= 0 || *tolerance >= 1)) {
    throw SharedError(bad_input("the tolerance must lie between 0 and 1, and {} does not", *tolerance));
  }
  if (most_iterations < 1) throw SharedError(bad_input("max_iterations must be at least 1, not {}", most_iterations));
}

/// Collective. From EigsOptions or SvdsOptions, for an operator that has `available` values.
SpectrumOptions spectrum_options(const Comm& comm, const auto& options, Which which, Index available) {
  SpectrumOptions solver{options.k, which, options.tolerance};
  solver.most_iterations = options.max_iterations.value_or(solver.most_iterations);
  solver.basis = options.basis;
  solver.seed = options.seed;
  require_limits(comm, solver.tolerance, solver.most_iterations);
  require_same(comm, "options",
               {1.0 * options.k, 1.0 * static_cast<int>(which), options.basis ? 1.0 : 0.0,
                1.0 * options.basis.value_or(0), std::bit_cast<double>(options.seed)});
  const Count most = std::min<Count>(available, most_values);
  if (options.k < 1 || options.k > most) {
    throw SharedError(bad_input("k is {}, but this operator allows 1 to {}", options.k, most));
  }
  return solver;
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

template <Scalar T>
SpectralValues values_of(const Spectrum<T>& spectrum, const Results<T>& results) {
  return {spectrum.ending == Ending::converged,
          obstacle_of(spectrum.ending),
          spectrum.splits_tie,
          spectrum.iterations,
          results.values,
          results.residuals};
}

/// Collective. The damping is left as it is given.
template <Scalar T>
LsqrSettings<T> lsqr_settings(const Comm& comm, const LsqrOptions& options) {
  LsqrSettings<T> settings{options.damp, options.tolerance, options.condition_limit};
  settings.most_iterations = options.max_iterations.value_or(settings.most_iterations);
  const double limit = options.condition_limit.value_or(1);
  require_limits(comm, settings.tolerance, settings.most_iterations);
  require_same(comm, "options", {settings.damp, options.condition_limit ? 1.0 : 0.0, limit});
  if (!std::isfinite(settings.damp) || settings.damp < 0) {
    throw SharedError(bad_input("damp must be finite and not negative, unlike {}", settings.damp));
  }
  if (std::isnan(limit) || limit < 1) throw SharedError(bad_input("condition_limit must be at least 1, not {}", limit));
  return settings;
}

/// Collective.
template <Scalar T>
std::vector<T> part_on_host(const Context& context, std::string_view name, std::span<const T> array,
                            const Layout& layout) {
  return collectively(context.comm, [&] {
    require_length(name, array.size(), layout);
    return finite_on_host(context, name, array);
  });
}

}  // namespace
}  // namespace library

template <Scalar T>
Eigenpairs<T> eigs(const LinearOperator<T>& a, const EigsOptions& options) {
  library::Map<T>& map = library::map_of(a);
  const Comm& comm = map.ranks()->enter().comm;
  if (a.rows() != a.cols()) {
    throw SharedError(
        bad_input("eigs needs a square operator, and this is {} x {}; svds takes any", a.rows(), a.cols()));
  }
  if (map.rows().partition() != map.cols().partition()) {
    throw SharedError(bad_input("eigs needs as many columns as rows on each rank"));
  }
  const SpectrumOptions solver = library::spectrum_options(comm, options, options.which, a.rows());
  map.require_symmetric_entries();
  library::Normalized<T> normalized(map.plain(), map.plain(), options.tolerance);
  Spectrum<T> spectrum = lanczos(normalized.plain, solver);
  Results<T> results = take_results(spectrum, normalized.exponent);
  return {library::values_of(spectrum, results), std::move(results.sides[0])};
}

template <Scalar T>
SingularTriplets<T> svds(const LinearOperator<T>& a, const SvdsOptions& options) {
  library::Map<T>& map = library::map_of(a);
  const Comm& comm = map.ranks()->enter().comm;
  const SpectrumOptions solver = library::spectrum_options(comm, options, Which::largest, std::min(a.rows(), a.cols()));
  library::Normalized<T> normalized{map.plain(), map.transposed(), options.tolerance};
  Spectrum<T> spectrum = golub_kahan(normalized.plain, normalized.transposed, solver);
  Results<T> results = take_results(spectrum, normalized.exponent);
  return {library::values_of(spectrum, results), std::move(results.sides[1]), std::move(results.sides[0])};
}

template <Scalar T>
LeastSquares lsqr(const LinearOperator<T>& a, std::span<const std::type_identity_t<T>> b,
                  std::span<std::type_identity_t<T>> x, const LsqrOptions& options) {
  library::Map<T>& map = library::map_of(a);
  const Context& context = map.ranks()->enter();
  LsqrSettings<T> settings = library::lsqr_settings<T>(context.comm, options);
  std::vector<T> rhs = library::part_on_host<T>(context, "b", b, map.rows());
  const std::vector<T> start = library::part_on_host<T>(context, "x", x, map.cols());

  library::Normalized<T> normalized{map.plain(), map.transposed(), options.tolerance, options.damp};
  const int b_exponent = normalize_values<T>(context.comm, {rhs});
  const int x_exponent = b_exponent - normalized.exponent;
  settings.damp = std::ldexp(options.damp, -normalized.exponent);
  settings.frobenius = std::hypot(normalized.frobenius, settings.damp * std::sqrt(a.cols()));

  Vector<T> solution(context, map.cols(), times_power_of_two<T>(start, -x_exponent));
  const LsqrResult<T> result =
      solve_by_lsqr(normalized.plain, normalized.transposed, Vector<T>(context, map.rows(), rhs), solution, settings);
  const double residual_norm = scaled_back(result.residual_norm, b_exponent, "the norm of the residual");
  const std::vector<T> local = solution_scaled_back(solution, x_exponent);
  context.device->transfer(x.data(), local.data(), std::ssize(x) * size_of<T>);
  return {result.has_met_a_test(), library::obstacle_of(result.stop), result.iterations, residual_norm,
          result.condition.value_or(0)};
}

DSPMV_INSTANTIATE(eigs);
DSPMV_INSTANTIATE(svds);
DSPMV_INSTANTIATE(lsqr);

}  // namespace dspmv
