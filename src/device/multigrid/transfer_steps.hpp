#pragma once

// The TransferKernels, written once for all back ends.

#include "device/executor.hpp"
#include "device/multigrid/kernels.hpp"

namespace dspmv {

template <Scalar T, StepExecutor Executor>
class TransferSteps final : public TransferKernels<T> {
 public:
  explicit TransferSteps(Executor executor) : executor_(executor) {}

  JacobiWeights<T> jacobi_weights(SquareRows<T> a, StrengthRule rule) override {
    JacobiWeights<T> jacobi{{device(), a.csr.rows}, {device(), a.csr.rows}};
    T* weights = jacobi.weights.data();
    float* least = jacobi.least.data();
    const auto weigh = DSPMV_STEP((a, rule, weights, least), (Count row), {
      const JacobiRow<Wide<T>> found = jacobi_row(a, rule, row);
      weights[row] = static_cast<T>(found.weight);
      least[row] = static_cast<float>(found.least);
    });
    executor_.each_row(a.csr.rows, weigh);
    return jacobi;
  }

  DeviceCsr<T> jacobi_matrix(const DeviceCsr<T>& csr, SquareRows<T> a, JacobiRows<T> jacobi, JacobiSide side) override {
    Buffer<Count> starts(device(), csr.starts.size());
    walk_jacobi_rows(a, jacobi, side, {nullptr, nullptr}, starts.data());
    const Count entries = total_after_scan(executor_, starts);
    const bool keeps_all = entries == csr.entries();
    Buffer<LocalIndex> columns(device(), keeps_all ? 0 : entries);
    Buffer<T> values(device(), entries);
    if (entries > 0) walk_jacobi_rows(a, jacobi, side, {columns.data(), values.data()}, starts.data());
    if (keeps_all) return {csr.cols, csr.starts.share(), csr.columns.share(), std::move(values)};
    return {csr.cols, std::move(starts), std::move(columns), std::move(values)};
  }

  UnnumberedRows<T> grouped_rows(View<const Index> groups, int stride, int width, const T* block) override {
    Buffer<Count> starts(device(), groups.size + 1);
    Count* start = starts.data();
    const auto measure = DSPMV_STEP((groups, width, start), (Count row),
                                    { start[row] = row < groups.size && groups.data[row] >= 0 ? width : 0; });
    executor_.each_row(starts.size(), measure);
    const Count entries = total_after_scan(executor_, starts);
    UnnumberedRows<T> rows{std::move(starts), {device(), entries}, {device(), entries}};
    Index* columns = rows.columns.data();
    T* values = rows.values.data();
    const auto fill = DSPMV_STEP((groups, stride, width, block, start, columns, values), (Count row), {
      for (Count j = 0; j < start[row + 1] - start[row]; ++j) {
        columns[start[row] + j] = (groups.data[row] * stride) + j;
        values[start[row] + j] = block == nullptr ? static_cast<T>(1.0) : block[(row * width) + j];
      }
    });
    executor_.each_row(groups.size, fill);
    return rows;
  }

  void factor_gram_blocks(CsrView<T> gram, int size, T* r, T* inverse) override {
    const double noise = by_precision<T>(1e-6, 1e-12);
    const auto factor = DSPMV_STEP((gram, size, noise, r, inverse), (Count i), {
      factor_gram_block(gram, i * size, size, noise, r + (i * size * size), inverse + (i * size * size));
    });
    executor_.each_row(gram.rows / size, factor);
  }

  /// Measures the rows if there are no values to store. One kernel does both, so that no rounding can tell them apart.
  /// It is public because nvcc lets no other member hold a kernel's lambda.
  void walk_jacobi_rows(SquareRows<T> a, JacobiRows<T> jacobi, JacobiSide side, CsrEntries<T> to, Count* starts) {
    const auto walk = DSPMV_STEP((a, jacobi, side, to, starts), (Count row), {
      const bool measures = to.values == nullptr;
      const Count length =
          row < a.csr.rows ? write_jacobi_row(a, jacobi, side, row, to, measures ? 0 : starts[row]) : 0;
      if (measures) starts[row] = length;
    });
    executor_.each_row(Count{a.csr.rows} + 1, walk);
  }

 private:
  [[nodiscard]] Device& device() const { return executor_.device(); }

  Executor executor_;
};

}  // namespace dspmv
