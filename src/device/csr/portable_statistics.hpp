#pragma once

// The CsrStatistics, written once for all back ends.

#include <array>
#include <bit>
#include <numeric>

#include "core/scaling.hpp"
#include "device/csr/statistics.hpp"
#include "device/executor.hpp"

namespace dspmv {

template <Scalar T, StepExecutor Executor>
class PortableCsrStatistics final : public CsrStatistics<T> {
 public:
  using V = Wide<T>;

  explicit PortableCsrStatistics(Executor executor) : executor_(executor) {}

  std::uint64_t asymmetry_hash(PlacedRows<T> a) override {
    Buffer<std::uint64_t> sums(device(), ceil_div(a.entries, stretch_entries));
    std::uint64_t* sum = sums.data();
    executor_.each(sums.size(), DSPMV_STEP((a, sum), (Count i), { sum[i] = asymmetry_hash_of(a, i); }));
    const std::vector<std::uint64_t> parts = download(device(), sums.view());
    return std::reduce(parts.begin(), parts.end());
  }

  std::vector<double> row_maxima(PlacedRows<T> a, bool ignores_diagonal) override {
    Buffer<double> maxima(device(), a.csr.rows);
    double* maximum = maxima.data();
    const auto find_largest = DSPMV_STEP((a, ignores_diagonal, maximum), (Count row), {
      double largest = 0;
      for (Count k = a.csr.starts[row]; k < a.csr.starts[row + 1]; ++k) {
        if (ignores_diagonal && global_number(a.map, a.csr.columns[k]) == a.first_row + row) continue;
        largest = fmax(largest, magnitude(static_cast<V>(a.csr.values[k])));
      }
      maximum[row] = largest;
    });
    executor_.each(a.csr.rows, find_largest);
    return download(device(), maxima.view());
  }

  RowTally tally_rows(PlacedRows<T> a, double factor) override {
    // Neighbouring calls take neighbouring rows: 32 of them share a tile of 512.
    const Count calls = 32 * ceil_div(a.csr.rows, 512);
    const double rounding = 2 * std::numeric_limits<Real<T>>::epsilon();
    Buffer<double> tallies(device(), calls * tally_size);
    double* tally = tallies.data();
    const auto tally_some = DSPMV_STEP((a, factor, rounding, calls, tally), (Count i), {
      double positive = 0;
      double negative = 0;
      double imaginary = 0;
      double missing = 0;
      double unbalanced = 0;
      V skew = 0;
      double squares = 0;
      double coupled = 0;
      double coupling_squares = 0;
      double inverse_squares = 0;
      const Count tile = 512 * (i / 32);
      for (Count own_row = tile + (i % 32); own_row < tile + 512 && own_row < a.csr.rows; own_row += 32) {
        const Index row = a.first_row + own_row;
        V diagonal = 0;
        V sum = 0;
        double size = 0;
        double coupling = 0;
        for (Count k = a.csr.starts[own_row]; k < a.csr.starts[own_row + 1]; ++k) {
          const Index col = global_number(a.map, a.csr.columns[k]);
          const V value = factor * static_cast<V>(a.csr.values[k]);
          sum += value;
          const double length = magnitude(value);
          size += length;
          coupling += row == col ? 0 : length;
          if (row == col) diagonal = static_cast<V>(a.csr.values[k]);
          // An entry below the diagonal takes away what its counterpart above adds.
          const V term = row < col ? value : (row > col ? -conj(value) : value - conj(value));
          const std::uint64_t place = seed_for_key(row < col ? row : col, row < col ? col : row);
          skew += ((2 * fraction_from(splitmix(place))) - 1) * term;
          squares += squared_magnitude(term);
        }
        positive += real_part(diagonal) > 0 ? 1 : 0;
        negative += real_part(diagonal) < 0 ? 1 : 0;
        imaginary += real_part(diagonal) == 0 && !is_zero(diagonal) ? 1 : 0;
        missing += is_zero(diagonal) && size > 0 ? 1 : 0;
        unbalanced += magnitude(sum) > rounding * size ? 1 : 0;
        coupled += coupling > 0 ? 1 : 0;
        coupling_squares += coupling * coupling;
        inverse_squares += coupling > 0 ? 1 / (size * size) : 0;
      }
      tally[i] = positive;
      tally[calls + i] = negative;
      tally[(2 * calls) + i] = imaginary;
      tally[(3 * calls) + i] = missing;
      tally[(4 * calls) + i] = unbalanced;
      tally[(5 * calls) + i] = real_part(skew);
      tally[(6 * calls) + i] = imaginary_part(skew);
      tally[(7 * calls) + i] = squares;
      tally[(8 * calls) + i] = coupled;
      tally[(9 * calls) + i] = coupling_squares;
      tally[(10 * calls) + i] = inverse_squares;
    });
    executor_.each(calls, tally_some);
    return std::bit_cast<RowTally>(sums_of_lists(tally, calls));
  }

  void row_norms(CsrView<T> a, double factor, T* norms) override {
    const double least = least_magnitude<Real<T>>;
    const auto measure = DSPMV_STEP((a, factor, least, norms), (Count row), {
      double largest = 0;
      for (Count k = a.starts[row]; k < a.starts[row + 1]; ++k) {
        const double size = magnitude(static_cast<V>(a.values[k]));
        largest = size > largest ? size : largest;
      }
      const double scale = 1 / fmax(largest, 0x1p-1000);
      double squares = 0;
      for (Count k = a.starts[row]; k < a.starts[row + 1]; ++k) {
        squares += squared_magnitude(scale * static_cast<V>(a.values[k]));
      }
      norms[row] = static_cast<T>(largest == 0 ? largest : fmax(sqrt(squares) * (factor / scale), least));
    });
    executor_.each_row(a, measure);
  }

  std::vector<Entry<double>> asymmetries(PlacedRows<T> a, PlacedRows<T> image, AsymmetryLimits limits) override {
    Buffer<Entry<double>> found(device(), ceil_div(a.entries, stretch_entries));
    Entry<double>* worst = found.data();
    executor_.each(found.size(), DSPMV_STEP((a, image, limits, worst), (Count i),
                                            { worst[i] = worst_asymmetry_of(a, image, limits, i); }));
    return download(device(), found.view());
  }

  std::vector<Moments<V>> moments(const T* values, View<const Count> bounds) override {
    Buffer<Moments<V>> results(device(), bounds.size - 1);
    Moments<V>* result = results.data();
    const auto measure = DSPMV_STEP((values, bounds, result), (Count i), {
      result[i] = moments_of(values + bounds.data[i], bounds.data[i + 1] - bounds.data[i]);
    });
    executor_.each(results.size(), measure);
    return download(device(), results.view());
  }

  Count count_vanishing(View<const V> values) override {
    Buffer<Count> counter(device(), std::vector<Count>{0});
    Count* count = counter.data();
    const auto count_if_lost = DSPMV_STEP((values, count), (Count k), {
      if (!is_zero(values.data[k]) && is_zero(static_cast<T>(values.data[k]))) Executor::increment(*count);
    });
    executor_.each(values.size, count_if_lost);
    return download_one(device(), count);
  }

  static constexpr int tally_size = sizeof(RowTally) / sizeof(double);

  /// Of `tally_size` lists of this length, which lie one after another. It is public because nvcc lets no other member
  /// hold a kernel's lambda.
  std::array<double, tally_size> sums_of_lists(const double* lists, Count length) {
    const Count parts = std::min<Count>(length, 1024);
    Buffer<double> sums(device(), parts * tally_size);
    double* sum = sums.data();
    const auto add_part = DSPMV_STEP((lists, length, parts, sum), (Count i), {
      double total = 0;
      for (Count k = i % parts; k < length; k += parts) total += lists[((i / parts) * length) + k];
      sum[i] = total;
    });
    executor_.each(sums.size(), add_part);
    const std::vector<double> host = download(device(), sums.view());
    std::array<double, tally_size> totals{};
    for (Count i = 0; i < std::ssize(host); ++i) totals[i / parts] += host[i];
    return totals;
  }

 private:
  [[nodiscard]] Device& device() const { return executor_.device(); }

  Executor executor_;
};

}  // namespace dspmv
