// Lanczos' method finds the ends of a standard problem, so a pencil is reduced to one. A mass goes by C = G^H A G, and
// the values near S are the smallest of (C - S)^2. The search's Chebyshev filter is then a polynomial in C that peaks
// at S, and its probe shows that the list is complete.

#include "solvers/pencil/conclusion.hpp"
#include "solvers/pencil/methods.hpp"
#include "solvers/pencil/quadrature.hpp"

namespace dspmv {
namespace {

/// Of the reduced problem, whose norm may be far beyond the scale of the pairs.
template <Scalar T>
constexpr double reduced_tolerance = by_precision<T>(2e-5, 1e-12);

/// Collective. The filter's degree goes with the width of the spectrum over that of the wanted values.
template <Scalar T>
double forecast_iterations(Operator<T>& shifted, int count) {
  const Quadrature spectrum = quadrature_of(shifted, 100);
  const double width = spectrum.nodes.cwiseAbs().maxCoeff();
  const double share = (2.0 * count + 8) / static_cast<double>(shifted.domain().total());
  double radius = width;
  const double least = 1e-10 * width;
  while (radius > least && spectrum.share_below(radius) - spectrum.share_below(-radius) > share) radius *= 0.9;
  if (radius <= least) {  // S itself is a value with many copies, which need only be told from the next
    const Eigen::ArrayXd distances = spectrum.nodes.cwiseAbs();
    radius = (distances > 1e4 * least).select(distances, width).minCoeff();
  }
  return (40 + (2.0 * count)) * (width == 0 ? 1 : width / radius);
}

/// Collective. Squaring mixes the vectors of values that lie equally far on either side of S. The residual of such a
/// mixture is the other one, so the columns and their residuals span both.
template <Scalar T>
void separate_mirror_images(const Pencil<T>& pencil, Basis<T>& basis, Operator<T>& shifted,
                            const SpectrumOptions& options) {
  const Context& context = pencil.context();
  const int count = options.count;
  const Pencil<T> reduced{shifted, nullptr, pencil.scales};
  SpectrumOptions around_zero = options;
  around_zero.near = 0;
  PairGauge<T> gauge(reduced);
  Random random = random_for(Purpose::probe, options.seed);

  rayleigh_ritz(reduced, basis, count, around_zero);
  int size = count;
  for (int i = 0; i < count && size < basis.layout().total(); ++i) {
    const double residual = gauge.measure_block(basis, i, 1).front().residual;
    if (residual < 10 * reduced_tolerance<T> * pencil.scales.typical) continue;
    basis.store(size, gauge.residuals(1));
    admit(context, basis, size++, gauge.residuals(1), random);
  }
  rayleigh_ritz(reduced, basis, size, around_zero);

  // An eigenvalue lies within this distance of S. A Ritz value alone may lie anywhere between two.
  const std::vector<PairMeasure> pairs = gauge.measure(basis, size);
  std::vector<double> distances;
  distances.reserve(size);
  for (const PairMeasure& pair : pairs) distances.push_back(std::abs(pair.value) + pair.residual);
  std::vector<int> order = best_first(distances, Which::smallest);
  order.resize(count);
  const Eigen::MatrixXd identity = Eigen::MatrixXd::Identity(size, size);
  basis.rotate(0, size, elements_of<T>(identity(Eigen::indexing::all, order)));
}

}  // namespace

template <Scalar T>
Spectrum<T> reduced_lanczos(const Pencil<T>& pencil, MassPower<T>* root, const SpectrumOptions& options,
                            const std::function<void(double)>& on_forecast, const Monitor<T>& monitor) {
  const Context& context = pencil.context();
  const int count = options.count;
  Operator<T>* scaling = root != nullptr ? root->scaling() : nullptr;
  Operator<T>* series = root != nullptr ? root->series() : nullptr;
  Product<T> reduced({series, scaling, &pencil.a, scaling, series});
  Shifted<T> shifted(reduced, nullptr, options.near.value_or(0).real());
  Product<T> folded({&shifted, &shifted});

  SpectrumOptions at_end = options;
  at_end.tolerance = reduced_tolerance<T>;
  if (options.near) {
    at_end.which = Which::smallest;
    on_forecast(forecast_iterations<T>(shifted, count));
  }
  Spectrum<T> found = lanczos<T>(options.near ? folded : reduced, at_end, monitor);

  Basis<T> vectors(context, pencil.layout(), options.near ? 2 * count : count);
  for (int i = 0; i < count; ++i) found.bases[0].load(i, vectors[i]);
  found.bases.clear();
  if (options.near) separate_mirror_images<T>(pencil, vectors, shifted, options);
  if (root != nullptr) {
    Product<T> expansion({scaling, series});
    Vector<T> column(context, pencil.layout());
    for (int i = 0; i < count; ++i) {
      vectors.load(i, column.block());
      expansion.multiply(column.block(), vectors[i], {});
    }
  }
  rayleigh_ritz(pencil, vectors, count, options);

  const std::vector<PairMeasure> pairs = PairGauge<T>(pencil).measure(vectors, count);
  // The search mixes all values within its tolerance, which in double precision is far above the noise. So a spectrum
  // that ran on from the zeros would show in their values.
  const GapTest has_gap = [&](double /*reach*/, double noise) {
    return !is_single_precision<T> &&
           std::ranges::all_of(pairs, [&](const PairMeasure& pair) { return std::abs(pair.value) <= noise; });
  };
  Spectrum<T> spectrum = judged(pencil, std::move(vectors), pairs, {}, options, has_gap);
  // The search takes values within its tolerance for equal.
  double tie = 2 * reduced_tolerance<T> * found.norm;
  if (options.near) {
    const double distance = -options.level(pairs.back().value);
    tie = distance - std::sqrt(std::max(0.0, (distance * distance) - tie));
  }
  if (found.ending != Ending::converged) {
    spectrum.ending = found.ending;
  } else if (found.splits_tie && !is_fine_enough(tie, spectrum, pencil.scales, options)) {
    spectrum.ending = Ending::at_rounding;
  }
  if (found.splits_tie) spectrum.bounds.back() = std::max(spectrum.bounds.back(), tie);
  spectrum.splits_tie = found.splits_tie && spectrum.ending == Ending::converged;
  spectrum.algorithm = options.near ? Algorithm::folded : Algorithm::krylov;
  spectrum.iterations = found.iterations;
  spectrum.basis = found.basis;
  spectrum.width = found.width;
  spectrum.degree = found.degree;
  spectrum.history = std::move(found.history);
  return spectrum;
}

DSPMV_INSTANTIATE(reduced_lanczos);

}  // namespace dspmv
