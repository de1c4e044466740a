#pragma once

// The TransferKernels, written once for all back ends.

#include "device/executor.hpp"
#include "device/multigrid/kernels.hpp"

namespace dspmv {

template <Scalar T, StepExecutor Executor>
class TransferSteps final : public TransferKernels<T> {
 public:
  explicit TransferSteps(Executor executor) : executor_(executor) {}

  /// Only the weights are found row by row, since a GPU writes entries far faster if it has a thread for each.
  JacobiMatrix<T> jacobi_matrix(const DeviceCsr<T>& csr, SquareRows<T> a, StrengthRule rule) override {
    Buffer<JacobiRow<T>> found(device(), csr.rows);
    Buffer<T> weights(device(), csr.rows);
    JacobiRow<T>* rows = found.data();
    T* weight = weights.data();
    const auto weigh = DSPMV_STEP((a, rule, rows, weight), (Count row), {
      const JacobiRow<T> mine = jacobi_row(a, rule, row);
      rows[row] = mine;
      weight[row] = mine.weight;
    });
    executor_.each_row(a.csr, weigh);

    Buffer<std::uint32_t> words(device(), (csr.entries() / 4) + 1);
    device().clear(words.data() + words.size() - 1, size_of<std::uint32_t>);
    auto* flags = reinterpret_cast<std::uint8_t*>(words.data());
    const auto flag = DSPMV_STEP((a, rule, rows, flags), (Count row, Count k), {
      const bool is_strong = is_link(rule, rows[row].gauge, a.csr.values[k]);
      flags[k] = (may_link(a, row, k) ? is_strong : a.csr.columns[k] == a.first_own + row) ? 1 : 0;
    });
    executor_.each_entry(a.csr, {0, csr.entries()}, flag);
    Buffer<Count> counts(device(), words.size() + 1);
    const KeptEntries kept{words.data(), counts.data()};
    DeviceCsr<T> jacobi = room_for_kept(csr, kept, counts);

    const CsrEntries<T> to{jacobi.entries() == csr.entries() ? nullptr : jacobi.columns.data(), jacobi.values.data()};
    const auto fill = DSPMV_STEP((a, rows, flags, kept, to), (Count row, Count k), {
      if (flags[k] == 0) return;
      const Count place = kept_before(kept, k);
      const LocalIndex column = a.csr.columns[k];
      if (to.columns != nullptr) to.columns[place] = column;
      to.values[place] =
          column == a.first_own + row ? rows[row].diagonal : -product_of(rows[row].weight, a.csr.values[k]);
    });
    executor_.each_entry(a.csr, {0, csr.entries()}, fill);
    return {std::move(jacobi), std::move(weights)};
  }

  UnnumberedRows<T> grouped_rows(View<const Index> groups, int stride, int width, const T* block) override {
    Buffer<Count> starts(device(), groups.size + 1);
    Count* start = starts.data();
    const auto measure = DSPMV_STEP((groups, width, start), (Count row),
                                    { start[row] = row < groups.size && groups.data[row] >= 0 ? width : 0; });
    executor_.each_apart(starts.size(), measure);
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
    executor_.each_apart(groups.size, fill);
    return rows;
  }

  void factor_gram_blocks(CsrView<T> gram, int size, T* r, T* inverse) override {
    const auto noise = by_precision<T>(1e-6, 1e-12);
    const auto factor = DSPMV_STEP((gram, size, noise, r, inverse), (Count i), {
      factor_gram_block(gram, i * size, size, noise, r + (i * size * size), inverse + (i * size * size));
    });
    executor_.each_apart(gram.rows / size, factor);
  }

  /// Finds the `counts` of what is kept, and the row starts. It is public because nvcc lets no other member hold a
  /// kernel's lambda.
  DeviceCsr<T> room_for_kept(const DeviceCsr<T>& csr, KeptEntries kept, Buffer<Count>& counts) {
    Count* count = counts.data();
    executor_.each_apart(counts.size() - 1,
                         DSPMV_STEP((kept, count), (Count i), { count[i] = kept_in(kept.flags[i]); }));
    const Count entries = total_after_scan(executor_, counts);
    if (entries == csr.entries()) return {csr.cols, csr.starts.share(), csr.columns.share(), {device(), entries}};
    DeviceCsr<T> room(csr.cols, {device(), csr.starts.size()}, {device(), entries}, {device(), entries});
    const Count* old = csr.starts.data();
    Count* starts = room.starts.data();
    executor_.each_apart(csr.starts.size(),
                         DSPMV_STEP((kept, old, starts), (Count row), { starts[row] = kept_before(kept, old[row]); }));
    return room;
  }

 private:
  [[nodiscard]] Device& device() const { return executor_.device(); }

  Executor executor_;
};

}  // namespace dspmv
