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

}  // namespace

template <Scalar T>
Spectrum<T> power_iteration(Operator<T>& a, const SpectrumOptions& options) {
  Sides<T> sides(a, nullptr, 1);
  PowerState<T> state{{.bases = sides.make_bases(2), .algorithm = Algorithm::power, .basis = 1}};
  Spectrum<T>& result = state.result;
  Random random = random_for(Purpose::start, options.seed);
  result.bases[0].randomize(0, Random(random.bits()));
  admit(a.context(), result.bases[0], 0, sides.work(0, 1), random);

  for (;;) {
    const auto steps =
        static_cast<int>(std::min<Count>(state.steps_per_look, options.most_iterations - result.iterations));
    // If the vector vanishes, the last one before that is an eigenvector, which single steps find.
    if (iterate(sides, state, steps) || steps == 1) {
      result.iterations += steps;
    } else {
      state.steps_per_look = 1;
      continue;
    }
    const Pairs pair = measure(sides, result.bases, 1);
    result.values = pair.values;
    result.residuals = pair.residuals;
    result.norm = std::max(result.norm, std::abs(pair.values[0]));

    const double residual = pair.residuals[0];
    const bool is_converged = has_settled(state, options.tolerance.value_or(default_tolerance<T>));
    const Progress progress{"power", result.iterations, is_converged ? 1 : 0,
                            residual == 0 ? 0 : residual / result.norm};
    result.history.add(progress);
    if (options.observer) options.observer(progress);
    if (is_converged || result.iterations >= options.most_iterations) {
      result.ending = is_converged ? Ending::converged : Ending::out_of_iterations;
      return std::move(result);
    }
  }
}

template Spectrum<float> power_iteration(Operator<float>&, const SpectrumOptions&);
template Spectrum<double> power_iteration(Operator<double>&, const SpectrumOptions&);

}  // namespace dspmv
