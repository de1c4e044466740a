#include "solvers/pencil/conclusion.hpp"

namespace dspmv {
namespace {

/// Of the values that are not known to a share of themselves.
struct Zeros {
  bool are_tiny = true;    ///< On their own scale.
  double reach = 0;        ///< Of their bounds.
  double noise = 0;        ///< Rounding alone may make a value so large.
  double next = INFINITY;  ///< The least size of a value that is none of them.
};

/// A pair's scale counts as that of the softest rows at least, and for its error as `typical`. One that is far above
/// that of the stiffest comes from a nearly singular mass, and excuses nothing.
template <Scalar T>
Zeros find_zeros(std::span<const PairMeasure> pairs, std::span<const double> others, double widest,
                 const PencilScales& scales, double typical) {
  Zeros zeros;
  for (const PairMeasure& pair : pairs) {
    const double size = std::abs(pair.value);
    if (pair.is_known_to(widest)) {
      zeros.next = std::min(zeros.next, size);
      continue;
    }
    const double own = std::clamp(pair.scale, scales.softest, 100 * scales.stiffest);
    const double scale = std::max(own, typical);
    zeros.are_tiny = zeros.are_tiny && size <= zero_share<T> * own && pair.error <= 10 * zero_share<T> * scale;
    zeros.reach = std::max({zeros.reach, size, pair.error});
    zeros.noise = std::max(zeros.noise, 16 * std::numeric_limits<Real<T>>::epsilon() * scale);
  }
  for (const double size : others) {
    if (size > zeros.noise) zeros.next = std::min(zeros.next, size);
  }
  return zeros;
}

/// Zeros that do not stand apart from the rest are only the end of a spectrum that runs on beneath the rounding.
Ending ending_for(const Zeros& zeros, const GapTest& has_gap, Ending if_unknown) {
  if (!zeros.are_tiny || zeros.reach > widest_bound * zeros.next) return if_unknown;
  const bool stand_apart =
      zeros.reach == 0 || std::isfinite(zeros.next) || (has_gap && has_gap(zeros.reach, zeros.noise));
  return stand_apart ? Ending::converged : Ending::only_zeros;
}

template <Scalar T>
Spectrum<T> spectrum_of(const PencilScales& scales, Basis<T> vectors, std::span<const PairMeasure> pairs,
                        const SpectrumOptions& options) {
  Spectrum<T> spectrum{.norm = scales.norm, .mass_norm = scales.mass_norm};
  spectrum.bases.push_back(std::move(vectors));
  for (const PairMeasure& pair : pairs) {
    spectrum.values.push_back(pair.value.real());
    spectrum.residuals.push_back(pair.residual);
    spectrum.bounds.push_back(pair.error);
    const bool is_small = pair.relative <= options.tolerance.value_or(default_tolerance<T>);
    if (!is_small) spectrum.ending = Ending::at_rounding;
  }
  return spectrum;
}

template <Scalar T>
std::vector<PairMeasure> measure_complex(const Pencil<T>& pencil, Basis<ComplexOf<T>>& vectors,
                                         const ComplexValues& values) {
  const auto count = static_cast<int>(values.size());
  if constexpr (is_complex<T>) {
    return PairGauge<T>(pencil).measure(vectors, count, values);
  } else {
    ColumnByColumn<T> by_columns(pencil.a);
    Complexified<T> a(pencil.a.is_foreign() ? by_columns : pencil.a);
    std::optional<Complexified<T>> mass;
    if (pencil.mass != nullptr) mass.emplace(*pencil.mass);
    return measure_complex<Complex<T>>({a, mass ? &*mass : nullptr, pencil.scales}, vectors, values);
  }
}

}  // namespace

template <Scalar T>
DenseMatrix<Wide<T>> projected(const Pencil<T>& pencil, Operator<T>* a, Basis<T>& left, int left_count, Basis<T>& right,
                               int count) {
  const Context& context = pencil.context();
  WorkBlock<T> x;
  WorkBlock<T> y;
  x.reserve(pencil.a, pencil.width());
  y.reserve(pencil.a, pencil.width());
  Buffer<Accumulator<T>> record(*context.device, Projection<T>{nullptr, left_count, pencil.width()}.size());
  DenseMatrix<Wide<T>> result(left_count, count);
  for (int first = 0; first < count; first += pencil.width()) {
    const int width = std::min(pencil.width(), count - first);
    right.load(first, x(width));
    if (a != nullptr) a->multiply(x(width), y(width), {});
    const Projection<T> projection{record.data(), left_count, width};
    left.project_plainly(0, (a != nullptr ? y : x)(width), projection);
    result.middleCols(first, width) = row_by_row(context.fetch(projection.sums()).data(), left_count, width);
  }
  return result;
}

template <Scalar T>
void rayleigh_ritz(const Pencil<T>& pencil, Basis<T>& basis, int count, const SpectrumOptions& options) {
  using V = Wide<T>;
  const Comm& comm = pencil.context().comm;
  // The second pass begins with columns that are nearly M-orthonormal, and so loses nothing to M's condition.
  for (int pass = 0; pass < 2; ++pass) {
    DenseMatrix<V> a = projected(pencil, &pencil.a, basis, count, basis, count);
    const DenseMatrix<V> m = projected(pencil, pencil.mass, basis, count, basis, count);
    on_root(comm, [&] {
      const std::optional<HermitianPairs<V>> pairs = definite_pairs<V>(a, m);
      if (!pairs) throw bad_input("the mass matrix leaves fewer than {} finite eigenvalues; lower -k", options.count);
      a = pairs->vectors(Eigen::indexing::all, options.best_first(std::span(pairs->values.data(), count)));
    });
    share_from_root(comm, a);
    basis.rotate(0, count, elements_of<T>(a));
  }
}

template <Scalar T>
Spectrum<T> judged(const Pencil<T>& pencil, Basis<T> vectors, std::span<const PairMeasure> pairs,
                   std::span<const double> others, const SpectrumOptions& options, const GapTest& has_gap) {
  Spectrum<T> spectrum = spectrum_of(pencil.scales, std::move(vectors), pairs, options);
  if (options.tolerance || spectrum.ending != Ending::converged) return spectrum;
  Zeros zeros = find_zeros<T>(pairs, others, widest_bound, pencil.scales, pencil.scales.softest);
  // The whole spectrum of a kernel or a covariance matrix is expected to fade into the rounding.
  if (pencil.mass == nullptr && std::ssize(pairs) == pencil.layout().total()) zeros.reach = 0;
  spectrum.ending = ending_for(zeros, has_gap, Ending::at_rounding);
  return spectrum;
}

template <Scalar T>
Spectrum<ComplexOf<T>> judged_general(const Pencil<T>& pencil, Basis<ComplexOf<T>> vectors, const ComplexValues& values,
                                      std::vector<double> conditions, std::span<const double> others,
                                      const SpectrumOptions& options) {
  std::vector<PairMeasure> pairs = measure_complex(pencil, vectors, values);
  for (int i = 0; i < std::ssize(pairs); ++i) {
    vectors.scale(i, 1 / pairs[i].unit);
    pairs[i].error *= conditions[i];
    pairs[i].scale = 0;  // which is that of a vector of length 1, and so not in the units of a value
  }
  Spectrum<ComplexOf<T>> spectrum = spectrum_of(pencil.scales, std::move(vectors), pairs, options);
  for (const std::complex<double> value : values) spectrum.imaginary_parts.push_back(value.imag());
  spectrum.conditions = std::move(conditions);
  const Zeros zeros = find_zeros<T>(pairs, others, 1e-3, pencil.scales, pencil.scales.typical);
  const GapTest is_waived = [&](double /*reach*/, double /*noise*/) { return options.tolerance.has_value(); };
  if (spectrum.ending == Ending::converged) spectrum.ending = ending_for(zeros, is_waived, Ending::ill_conditioned);
  return spectrum;
}

DSPMV_INSTANTIATE(projected);
DSPMV_INSTANTIATE(rayleigh_ritz);
DSPMV_INSTANTIATE(judged);
DSPMV_INSTANTIATE(judged_general);

}  // namespace dspmv
