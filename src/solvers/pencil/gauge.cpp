#include "solvers/pencil/gauge.hpp"

#include "core/standard.hpp"

namespace dspmv {
namespace {

/// A divisor of 0 clears its row, as an infinite one would.
double divisor_for(double factor) {
  return factor == 0 ? 0 : 1 / factor;
}

}  // namespace

template <Scalar T>
class PairGauge<T>::Sums {
 public:
  Sums(PairGauge& gauge, int width)
      : gauge_(gauge), width_(width), record_(*gauge.pencil_.context().device, most * slot_size()) {}

  /// x^H w for each column.
  void add_products(Block<const T> w) { add(w, width_); }

  /// |w / divisors|^2 for each column.
  void add_squares(Block<const T> w, const Vector<T>* divisors = nullptr) {
    if (divisors == nullptr) return add(w, 0);
    const Block<T> quotients = gauge_.work_(width_);
    combine<T>(gauge_.pencil_.context(), 1, w, 0, quotients);
    dense_kernels_for(*divisors).divide(quotients, divisors->view());
    add(quotients, 0);
  }

  /// The result takes the number of a sum, and a column.
  [[nodiscard]] auto fetch() {
    return [size = slot_size(), width = width_, host = gauge_.pencil_.context().fetch(record_.view())](int sum, int j) {
      return real_part(host[(sum * size) + (Count{j} * (width + 1))]);
    };
  }

 private:
  static constexpr int most = 5;

  [[nodiscard]] Count slot_size() const { return Projection<T>{nullptr, block_width, block_width}.size(); }
  void add(Block<const T> w, int count) {
    gauge_.columns_.project(0, w, {record_.data() + (used_++ * slot_size()), count, width_});
  }

  PairGauge& gauge_;
  int width_;
  int used_ = 0;
  Buffer<Accumulator<T>> record_;
};

template <Scalar T>
PairGauge<T>::PairGauge(const Pencil<T>& pencil)
    : pencil_(pencil),
      columns_(pencil.context(), pencil.layout(), 2 * pencil.width()),
      for_error_(pencil.vector_of([&](auto i) { return std::sqrt(pencil.scales.weights[i]); })),
      for_scale_(pencil.vector_of([&](auto i) { return divisor_for(std::sqrt(pencil.scales.lengths[i])); })),
      for_noise_(pencil.vector_of(
          [&](auto i) { return std::sqrt(pencil.scales.weights[i]) * divisor_for(pencil.scales.lengths[i]); })) {
  for (WorkBlock<T>* block : {&x_, &r_, &work_}) block->reserve(pencil.a, pencil.width());
  Shifted<T>(pencil.a, pencil.mass, 0).reserve(pencil.width());
}

template <Scalar T>
std::vector<PairMeasure> PairGauge<T>::measure_block(Basis<T>& basis, int first, int width,
                                                     std::span<const std::complex<double>> values) {
  const Block<T> x = x_(width);
  const Block<T> r = r_(width);
  const Block<T> mx = work_(width);
  basis.load(first, x);
  pencil_.a.multiply(x, r, {});
  pencil_.apply_mass(x, mx);
  columns_.store(0, x);
  columns_.store(width, mx);
  Sums forms(*this, width);
  forms.add_products(r);
  forms.add_products(mx);
  const auto form = forms.fetch();

  const bool is_hermitian = values.empty();
  std::vector<PairMeasure> pairs(width);
  std::vector<Accumulator<T>> diagonal(Count{width} * width);
  for (int j = 0; j < width; ++j) {
    pairs[j].value = is_hermitian ? form(0, j) / form(1, j) : values[j];
    diagonal[Count{j} * (width + 1)] = from_parts<T>(pairs[j].value.real(), pairs[j].value.imag());
  }
  Buffer<Accumulator<T>> factors(*pencil_.context().device, diagonal);
  columns_.add_combination(width, {factors.data(), width, width}, -1, r);
  Sums squares(*this, width);
  squares.add_squares(x);
  squares.add_squares(r);
  squares.add_squares(r, &for_error_);
  squares.add_squares(x, &for_scale_);
  squares.add_squares(x, &for_noise_);
  const auto square = squares.fetch();

  constexpr double epsilon = std::numeric_limits<Real<T>>::epsilon();
  const PencilScales& scales = pencil_.scales;
  for (int j = 0; j < width; ++j) {
    PairMeasure& pair = pairs[j];
    const double size = std::abs(pair.value);
    const double length = std::sqrt(square(0, j));
    const double residual = std::sqrt(square(1, j));
    pair.unit = is_hermitian ? std::sqrt(form(1, j)) : length;
    pair.residual = residual / pair.unit;
    pair.relative = residual == 0 ? 0 : residual / (length * (scales.norm + (size * scales.mass_norm)));
    pair.scale = (square(3, j) + (size * form(1, j))) / (pair.unit * pair.unit);
    // A row is held only as long as it is far stiffer than the value.
    const double looseness = std::max(1.0, size / scales.typical);
    const double weighted = std::sqrt(square(2, j) * looseness);
    const double plain = pencil_.mass == nullptr ? residual : INFINITY;
    pair.noise = epsilon * std::max(pair.scale, std::sqrt(square(4, j)) / pair.unit);
    pair.error = is_hermitian ? (std::min(weighted, plain) / pair.unit) + (4 * epsilon * pair.scale)
                              : pair.residual + (4 * pair.noise);
  }
  return pairs;
}

template <Scalar T>
std::vector<PairMeasure> PairGauge<T>::measure(Basis<T>& basis, int count,
                                               std::span<const std::complex<double>> values) {
  std::vector<PairMeasure> pairs;
  for (int first = 0; first < count; first += pencil_.width()) {
    const int width = std::min(pencil_.width(), count - first);
    std::ranges::copy(measure_block(basis, first, width, values.empty() ? values : values.subspan(first, width)),
                      std::back_inserter(pairs));
  }
  return pairs;
}

DSPMV_INSTANTIATE_CLASS(PairGauge);

}  // namespace dspmv
