#pragma once

// The CsrStatistics, written once for all back ends. A step takes a short stretch of entries, whatever rows they lie
// in.

#include <numeric>

#include "core/hash_key.hpp"
#include "core/random.hpp"
#include "device/csr/statistics.hpp"
#include "device/executor.hpp"

namespace dspmv {

template <Scalar T, StepExecutor Executor>
class PortableCsrStatistics final : public CsrStatistics<T> {
 public:
  using V = Wide<T>;

  explicit PortableCsrStatistics(Executor executor) : executor_(executor) {}

  std::uint64_t asymmetry_hash(PlacedRows<T> a) override {
    Buffer<std::uint64_t> sums(device(), ceil_div(a.entries, stretch));
    executor_.each(sums.size(), [=, sum = sums.data()] DSPMV_ON_DEVICE(Count i) {
      std::uint64_t total = 0;
      walk(a, i, [&](Index row, Index col, Count k) {
        const V value = a.csr.values[k];
        const V image = conj(value);
        if (value == 0 || (row == col && value == image)) return;
        // An entry below the diagonal takes away what its counterpart above adds.
        const bool is_below = row > col;
        const Random place = Random(is_below ? col : row).at(is_below ? row : col);
        const std::uint64_t hash = place.at(hash_key(is_below ? image : value)).bits();
        total += is_below ? 0 - hash : hash;
      });
      sum[i] = total;
    });
    const std::vector<std::uint64_t> parts = download(device(), sums.view());
    return std::reduce(parts.begin(), parts.end());
  }

  std::vector<double> row_maxima(PlacedRows<T> a, bool ignores_diagonal) override {
    Buffer<double> maxima(device(), a.csr.rows);
    executor_.each(a.csr.rows, [=, maximum = maxima.data()] DSPMV_ON_DEVICE(Count row) {
      double largest = 0;
      for (Count k = a.csr.starts[row]; k < a.csr.starts[row + 1]; ++k) {
        if (ignores_diagonal && a.map.global(a.csr.columns[k]) == a.first_row + row) continue;
        largest = fmax(largest, magnitude(V(a.csr.values[k])));
      }
      maximum[row] = largest;
    });
    return download(device(), maxima.view());
  }

  std::vector<Entry<double>> asymmetries(PlacedRows<T> a, PlacedRows<T> image, AsymmetryLimits limits) override {
    Buffer<Entry<double>> found(device(), ceil_div(a.entries, stretch));
    executor_.each(found.size(), [=, worst = found.data()] DSPMV_ON_DEVICE(Count i) {
      worst[i] = {};
      walk(a, i, [&](Index row, Index col, Count k) {
        if (limits.ignores_diagonal && row == col) return;
        const Count own_row = row - a.first_row;
        const double difference = magnitude(V(a.csr.values[k]) - value_at(image, own_row, col));
        const double limit = limits.factor * (limits.row_roots[own_row] * limits.column_roots[a.csr.columns[k]]);
        if (difference > worst[i].value && difference > fmin(limit, limits.most)) worst[i] = {row, col, difference};
      });
    });
    return download(device(), found.view());
  }

  std::vector<Moments<V>> moments(const T* values, View<const Count> bounds) override {
    Buffer<Moments<V>> results(device(), bounds.size - 1);
    executor_.each(results.size(), [=, result = results.data()] DSPMV_ON_DEVICE(Count i) {
      const T* part = values + bounds.data[i];
      const Count size = bounds.data[i + 1] - bounds.data[i];
      double largest = 0x1p-1000;
      for (Count k = 0; k < size; ++k) largest = fmax(largest, magnitude(V(part[k])));
      const double scale = ldexp(1.0, -ilogb(largest));
      const auto mean_about = [&](V origin) {
        V sum = 0;
        for (Count k = 0; k < size; ++k) sum += (scale * part[k]) - origin;
        return sum / static_cast<double>(size);
      };
      // The first value may be an outlier, so it is only the way to a good origin.
      const V origin = (scale * part[0]) + mean_about(scale * part[0]);
      const V offset = mean_about(origin);
      double spread = 0;
      for (Count k = 0; k < size; ++k) spread += squared_magnitude(((scale * part[k]) - origin) - offset);
      result[i] = {scale, origin, offset, spread};
    });
    return download(device(), results.view());
  }

  Count count_vanishing(View<const V> values) override {
    Buffer<Count> counter(device(), std::vector<Count>{0});
    executor_.each(values.size, [=, count = counter.data()] DSPMV_ON_DEVICE(Count k) {
      if (values.data[k] != 0 && static_cast<T>(values.data[k]) == 0) Executor::increment(*count);
    });
    return download_one(device(), counter.data());
  }

  // nvcc lets only public members take part in a kernel's lambda.

  static constexpr Count stretch = 256;

  /// Calls visit(row, column, k) for the entries of one stretch, with their global numbers.
  template <typename Visit>
  DSPMV_ON_DEVICE static void walk(const PlacedRows<T>& a, Count i, const Visit& visit) {
    Count row = bisect(a.csr.rows, [&](Count r) { return a.csr.starts[r + 1] <= i * stretch; });
    for (Count k = i * stretch; k < (i + 1) * stretch && k < a.entries; ++k) {
      while (a.csr.starts[row + 1] <= k) ++row;
      visit(a.first_row + row, a.map.global(a.csr.columns[k]), k);
    }
  }

  DSPMV_ON_DEVICE static T value_at(const PlacedRows<T>& a, Count row, Index col) {
    const Count j = bisect(a.csr.length(row), [&](Count i) { return a.map.global(a.csr.column(row, i)) < col; });
    return j < a.csr.length(row) && a.map.global(a.csr.column(row, j)) == col ? a.csr.value(row, j) : T{0};
  }

 private:
  [[nodiscard]] Device& device() const { return executor_.device(); }

  Executor executor_;
};

}  // namespace dspmv
