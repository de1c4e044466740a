#include "device/cpu/formats.hpp"

namespace dspmv::cpu {
namespace {

/// Four entries at a time, of which those past the end of the row count as zeros. Most short rows then take one turn,
/// so their uneven lengths cost no mispredicted branch. The matrix must have three more entries after the row.
template <RealScalar T>
T sum_in_fours(CsrView<T> a, Count row, const Operands<T, 1>& operands) {
  using Lanes [[gnu::vector_size(16)]] = T;
  const auto x = [&](Count k) { return operands.x_at(a.columns[k])[0]; };
  const Count end = a.starts[row + 1];
  Lanes sums{};
  Lanes more{};
  for (Count k = a.starts[row]; k < end; k += 4) {
    const T* v = a.values + k;
    const auto left = static_cast<T>(end - k);
    if constexpr (is_single_precision<T>) {
      sums += Lanes{0, 1, 2, 3} < left ? Lanes{v[0], v[1], v[2], v[3]} * Lanes{x(k), x(k + 1), x(k + 2), x(k + 3)} : 0;
    } else {
      sums += Lanes{0, 1} < left ? Lanes{v[0], v[1]} * Lanes{x(k), x(k + 1)} : 0;
      more += Lanes{2, 3} < left ? Lanes{v[2], v[3]} * Lanes{x(k + 2), x(k + 3)} : 0;
    }
  }
  if constexpr (is_single_precision<T>) more = Lanes{sums[2], sums[3]};
  sums += more;
  return sums[0] + sums[1];
}

template <Scalar T, int size>
[[gnu::always_inline]] inline Pack<T, size> sum_of_row(CsrView<T> a, Count entries, Count row,
                                                       const Operands<T, size>& operands) {
  constexpr Count stretch = 256;  // in one chain, the roundings of a long row of equal terms would all go one way
  if constexpr (size == 1 && !is_complex<T>) {
    const Count end = a.starts[row + 1];
    if (end + 3 <= entries && end - a.starts[row] <= stretch) return {sum_in_fours(a, row, operands)};
  }
  Pack<Accumulator<T>, size> sum{};  // a float would stop growing in a row of millions
  for (Count first = a.starts[row]; first < a.starts[row + 1]; first += stretch) {
    Pack<Accumulator<T>, size> part{};
    for (Count k = first; k < std::min(first + stretch, a.starts[row + 1]); ++k) {
      for (int j = 0; j < size; ++j) part[j] += Accumulator<T>{a.values[k]} * operands.x_at(a.columns[k])[j];
    }
    sum += part;
  }
  Pack<T, size> rounded{};
  for (int j = 0; j < size; ++j) rounded[j] = static_cast<T>(sum[j]);
  return rounded;
}

template <Scalar T>
class CsrMatrix final : public LocalMatrix<T> {
 public:
  explicit CsrMatrix(DeviceCsr<T> a) : a_(std::move(a)) {}

  [[nodiscard]] std::string_view format() const override { return name_of(Format::csr); }
  [[nodiscard]] Count bytes() const override { return a_.bytes(); }

  void multiply(Block<const T> x, Block<T> y, Epilogue<T> epilogue) override {
    const CsrView<T> a = a_.view();
    const Count entries = a_.entries();
    multiply_in_groups(x, y, epilogue, entries, [&]<int size>(const Operands<T, size>& operands, Range group) {
      for (Count row = group.begin; row < group.end; ++row) operands.store(row, sum_of_row(a, entries, row, operands));
    });
  }

 private:
  DeviceCsr<T> a_;
};

}  // namespace

template <Scalar T>
std::unique_ptr<LocalMatrix<T>> make_csr(DeviceCsr<T> a) {
  return std::make_unique<CsrMatrix<T>>(std::move(a));
}

DSPMV_INSTANTIATE(make_csr);

}  // namespace dspmv::cpu
