#include "solvers/fields.hpp"
#include "solvers/gram_schmidt.hpp"
#include "solvers/pairs.hpp"
#include "solvers/spectrum.hpp"

namespace dspmv {
namespace {

template <Scalar T>
struct PowerState {
  Spectrum<T> result;  ///< Its one vector is the last that the host has seen.
  int steps_per_look = 16;
  std::optional<double> good_residual{};  ///< That of the last look, if it met the tolerance.

  void list_fields(auto& visit) {
    visit(result.values, result.residuals, result.norm, result.iterations, result.history, steps_per_look,
          good_residual);
  }
  [[nodiscard]] std::vector<KeptVectors<T>> vectors() {
    return {{"v", result.bases[0].layout(), {result.bases[0][0]}}};
  }
};

/// Collective. Replaces the vector by its image after `steps` products, normalised, unless that is zero.
template <Scalar T>
bool iterate(Sides<T>& sides, PowerState<T>& state, int steps) {
  Basis<T>& basis = state.result.bases[0];
  const Count record_size = Projection{}.size();
  Buffer<double> records(*sides.context().device, steps * record_size);
  Block<T> x = sides.work(0, 1);
  Block<T> y = sides.work(1, 1);
  basis.load(0, x);
  for (int step = 0; step < steps; ++step, std::swap(x, y)) {
    sides.from(0).multiply(x, y, {});
    basis.orthonormalize(1, y, {records.data() + step * record_size}, step + 1 == steps);
  }

  std::vector<double> host = sides.context().fetch(records.view());
  for (int step = 0; step < steps; ++step) {
    const double norm = Projection{&host[step * record_size]}.r(0, 0);
    if (norm == 0) return false;
    state.result.norm = std::max(state.result.norm, norm);
  }
  basis.copy(1, 0);
  return true;
}

/// Without symmetry the norm may dwarf every value, so the tolerance is of the value. A residual that is small but
/// growing is a larger value on its way up.
template <Scalar T>
bool has_settled(PowerState<T>& state, double tolerance) {
  const double residual = state.result.residuals[0];
  const double size = std::abs(state.result.values[0]);
  const std::optional<double> before = std::exchange(state.good_residual, std::nullopt);
  if (residual > tolerance * size) return false;
  state.good_residual = residual;
  return residual <= std::max(before.value_or(0), 8 * std::numeric_limits<T>::epsilon() * size);
}

/// Collective. Some steps, and a look at the pair. Returns whether that has settled.
template <Scalar T>
bool advance(Sides<T>& sides, PowerState<T>& state, const SpectrumOptions& options) {
  Spectrum<T>& result = state.result;
  auto steps = static_cast<int>(std::min<Count>(state.steps_per_look, options.most_iterations - result.iterations));
  // If the vector vanishes, the last one before that is an eigenvector, which single steps find.
  while (!iterate(sides, state, steps) && steps > 1) steps = state.steps_per_look = 1;
  result.iterations += steps;

  const Pairs pair = measure(sides, result.bases, 1);
  result.values = pair.values;
  result.residuals = pair.residuals;
  result.norm = std::max(result.norm, std::abs(pair.values[0]));

  const double residual = pair.residuals[0];
  const bool is_converged = has_settled(state, options.tolerance.value_or(default_tolerance<T>));
  const Progress progress{"power", result.iterations, is_converged ? 1 : 0, residual == 0 ? 0 : residual / result.norm};
  result.history.add(progress);
  if (options.observer) options.observer(progress);
  return is_converged;
}

}  // namespace

template <Scalar T>
Spectrum<T> power_iteration(Operator<T>& a, const SpectrumOptions& options, Keeper<T>* keeper) {
  Sides<T> sides(a, nullptr, 1);
  PowerState<T> state{{.bases = sides.make_bases(2), .algorithm = Algorithm::power, .basis = 1}};
  Spectrum<T>& result = state.result;
  std::optional<double> tolerance = options.tolerance;
  bool is_converged = false;
  if (is_resuming(keeper)) {
    Fields::unpack(keeper->saved_numbers(), state, tolerance, is_converged);
    keeper->restore(state.vectors());
    if (std::exchange(tolerance, options.tolerance) != options.tolerance) is_converged = false;
  } else {
    Random random = random_for(Purpose::start, options.seed);
    result.bases[0].randomize(0, Random(random.bits()));
    admit(a.context(), result.bases[0], 0, sides.work(0, 1), random);
  }

  const auto offer = [&](Occasion occasion) {
    const auto numbers = [&] { return Fields::pack(state, tolerance, is_converged); };
    if (keeper != nullptr) keeper->offer(occasion, {result.iterations, state.vectors(), numbers});
  };
  while (!is_converged && result.iterations < options.most_iterations) {
    is_converged = advance(sides, state, options);
    if (!is_converged) offer(Occasion::pause);
  }
  offer(is_converged ? Occasion::converged : Occasion::unconverged);
  result.ending = is_converged ? Ending::converged : Ending::out_of_iterations;
  return std::move(result);
}

template Spectrum<float> power_iteration(Operator<float>&, const SpectrumOptions&, Keeper<float>*);
template Spectrum<double> power_iteration(Operator<double>&, const SpectrumOptions&, Keeper<double>*);

}  // namespace dspmv
