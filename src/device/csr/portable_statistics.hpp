#pragma once

// The CsrStatistics, written once for all back ends.

#include <numeric>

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

 private:
  [[nodiscard]] Device& device() const { return executor_.device(); }

  Executor executor_;
};

}  // namespace dspmv
