#pragma once

// The CsrKernels, written once for all back ends. device/executor.hpp says what they ask of each.

#include <bit>

#include "core/scaling.hpp"
#include "device/csr/kernels.hpp"
#include "device/csr/portable_statistics.hpp"
#include "device/executor.hpp"

namespace dspmv {

template <Scalar T, StepExecutor Executor>
class PortableCsrKernels final : public CsrKernels<T> {
 public:
  explicit PortableCsrKernels(Executor executor) : executor_(executor), statistics_(executor) {}

  CsrStatistics<T>& statistics() override { return statistics_; }

  std::optional<Count> find_outside(Indices indices, Range allowed) override {
    return executor_.find_first(
        indices.size, [=] DSPMV_ON_DEVICE(Count i) { return indices[i] < allowed.begin || indices[i] >= allowed.end; });
  }

  std::optional<Count> find_descent(View<const Count> starts) override {
    return executor_.find_first(starts.size,
                                [=] DSPMV_ON_DEVICE(Count i) { return i > 0 && starts.data[i] < starts.data[i - 1]; });
  }

  std::optional<Count> find_non_finite(View<const T> values) override {
    return executor_.find_first(values.size, [=] DSPMV_ON_DEVICE(Count i) { return !is_finite(values.data[i]); });
  }

  bool are_equal(View<const std::uint32_t> a, View<const std::uint32_t> b) override {
    if (a.size != b.size) return false;
    return !executor_.find_first(a.size, [=] DSPMV_ON_DEVICE(Count i) { return a.data[i] != b.data[i]; });
  }

  bool has_ascending_rows(const DeviceCsr<T>& csr) override {
    const CsrView<T> a = csr.view();
    Buffer<int> faults(device(), std::vector{0});
    executor_.each_entry(a, {0, csr.entries()}, [=, fault = faults.data()] DSPMV_ON_DEVICE(Count row, Count k) {
      if (k > a.starts[row] && a.columns[k] <= a.columns[k - 1]) *fault = 1;
    });
    return download_one(device(), faults.data()) == 0;
  }

  void widen(Indices indices, Index* wide) override {
    executor_.each(indices.size, [=] DSPMV_ON_DEVICE(Count i) { wide[i] = indices[i]; });
  }

  void renumber(Indices indices, ColumnMapView map, LocalIndex* local) override {
    executor_.each(indices.size,
                   [=] DSPMV_ON_DEVICE(Count i) { local[i] = static_cast<LocalIndex>(map.local(indices[i])); });
  }

  std::vector<Index> ghosts_among(Indices indices, Range owned) override {
    // The first pass only counts.
    const Count uses = list_outside(indices, owned, nullptr);
    if (uses == 0) return {};
    Buffer<Index> ghosts = device().spilling_if(3 * uses * size_of<Index> > device().room(),
                                                [&] { return Buffer<Index>(device(), uses); });
    list_outside(indices, owned, ghosts.data());
    return device().spilling_if(!ghosts.is_exclusive(), [&] { return executor_.distinct(std::move(ghosts)); });
  }

  Buffer<LocalIndex> row_numbers(CsrView<T> a, Range entries) override {
    Buffer<LocalIndex> rows(device(), entries.size());
    executor_.each_entry(a, entries, [=, numbers = rows.data()] DSPMV_ON_DEVICE(Count row, Count k) {
      numbers[k - entries.begin] = static_cast<LocalIndex>(row);
    });
    return rows;
  }

  std::vector<Count> group_by_owner(DeviceCoo<T>& a, const std::vector<Index>& row_starts) override {
    const Count entries = a.rows.size();
    const Count ranks = std::ssize(row_starts) - 1;
    const Buffer<Index> first_rows(device(), row_starts);
    const Index* first_row = first_rows.data();
    Buffer<unsigned> keys(device(), entries);
    executor_.each(entries, [=, rows = a.rows.data(), owner = keys.data()] DSPMV_ON_DEVICE(Count k) {
      owner[k] = static_cast<unsigned>(bisect(ranks, [&](Count rank) { return first_row[rank + 1] <= rows[k]; }));
    });
    const Buffer<LocalIndex> order = executor_.order_by(std::move(keys), std::bit_width(static_cast<unsigned>(ranks)));
    permute(a.rows, order);
    permute(a.columns, order);
    permute(a.values, order);

    Buffer<Count> starts(device(), ranks + 1);
    executor_.each(ranks + 1, [=, rows = a.rows.data(), start = starts.data()] DSPMV_ON_DEVICE(Count rank) {
      start[rank] = bisect(entries, [&](Count k) { return rows[k] < first_row[rank]; });
    });
    return download(device(), starts.view());
  }

  DeviceCsr<T> merge_repeats(const DeviceCsr<T>& csr, Repeats repeats) override {
    const CsrView<T> a = csr.view();
    const Range entries{0, csr.entries()};
    Buffer<Count> places(device(), csr.entries() + 1);
    Count* place = places.data();
    device().clear(place, places.bytes());
    executor_.each_entry(a, entries, [=] DSPMV_ON_DEVICE(Count row, Count k) {
      place[k] = k == a.starts[row] || a.columns[k] != a.columns[k - 1] ? 1 : 0;
    });
    const Count merged = total_after_scan(places);

    DeviceCsr<T> result(csr.cols, {device(), csr.starts.size()}, {device(), merged}, {device(), merged});
    executor_.each(csr.starts.size(), [=, starts = result.starts.data()] DSPMV_ON_DEVICE(Count row) {
      starts[row] = place[a.starts[row]];
    });
    LocalIndex* columns = result.columns.data();
    T* values = result.values.data();
    executor_.each(entries.end, [=] DSPMV_ON_DEVICE(Count k) {
      if (place[k + 1] == place[k]) return;
      Accumulator<T> sum = a.values[k];
      for (Count next = k + 1; next < entries.end && place[next + 1] == place[next]; ++next) sum += a.values[next];
      columns[place[k]] = a.columns[k];
      values[place[k]] = repeats == Repeats::sum ? static_cast<T>(sum) : a.values[k];
    });
    return result;
  }

  /// Columns ascend, so the owned entries of a row lie together, between its ghosts.
  SplitCsr<T> split(const DeviceCsr<T>& csr, Range owned) override {
    const CsrView<T> a = csr.view();
    Buffer<Count> owned_starts(device(), csr.starts.size());
    Buffer<LocalIndex> boundary_places(device(), csr.starts.size());
    Count* start = owned_starts.data();
    LocalIndex* place = boundary_places.data();
    executor_.each(csr.starts.size(), [=] DSPMV_ON_DEVICE(Count row) {
      start[row] = count_below(a, row, owned.end) - count_below(a, row, owned.begin);
      place[row] = start[row] < a.length(row) ? 1 : 0;
    });
    const Count inside = total_after_scan(owned_starts);
    const Count outside = csr.entries() - inside;
    const Count rows = total_after_scan(boundary_places);

    const auto width = static_cast<LocalIndex>(owned.size());
    SplitCsr<T> parts{{width, std::move(owned_starts), {device(), inside}, {device(), inside}},
                      {csr.cols - width, {device(), rows + 1}, {device(), outside}, {device(), outside}},
                      {device(), rows}};
    Count* boundary_start = parts.boundary.starts.data();
    LocalIndex* boundary_row = parts.boundary_rows.data();
    executor_.each(csr.starts.size(), [=] DSPMV_ON_DEVICE(Count row) {
      if (row < a.rows && place[row + 1] == place[row]) return;
      boundary_start[place[row]] = a.starts[row] - start[row];
      if (row < a.rows) boundary_row[place[row]] = static_cast<LocalIndex>(row);
    });
    const Target to_owned{parts.owned.columns.data(), parts.owned.values.data()};
    const Target to_boundary{parts.boundary.columns.data(), parts.boundary.values.data()};
    executor_.each_entry(a, {0, csr.entries()}, [=] DSPMV_ON_DEVICE(Count row, Count k) {
      const LocalIndex column = a.columns[k];
      if (column < owned.begin) {
        to_boundary.store(k - start[row], column, a.values[k]);
      } else if (column >= owned.end) {
        to_boundary.store(k - start[row + 1], column - width, a.values[k]);
      } else {
        const Count below = a.columns[a.starts[row]] < owned.begin ? count_below(a, row, owned.begin) : 0;
        to_owned.store(start[row] + k - a.starts[row] - below, column - owned.begin, a.values[k]);
      }
    });
    return parts;
  }

  std::vector<Count> weigh_rows(CsrView<T> a, const Count* weights) override {
    Buffer<Count> sums(device(), a.rows);
    executor_.each(a.rows, [=, sum = sums.data()] DSPMV_ON_DEVICE(Count row) {
      Count weight = 0;
      for (Count k = a.starts[row]; k < a.starts[row + 1]; ++k) weight += 1 + weights[a.columns[k]];
      sum[row] = weight;
    });
    return download(device(), sums.view());
  }

  Buffer<Count> starts_of_selection(CsrView<T> a, View<const LocalIndex> rows) override {
    Buffer<Count> starts(device(), rows.size + 1);
    executor_.each(starts.size(), [=, start = starts.data()] DSPMV_ON_DEVICE(Count i) {
      start[i] = i < rows.size ? a.length(rows.data[i]) : 0;
    });
    executor_.scan(starts.view());
    return starts;
  }

  void pack(CsrView<T> a, ColumnMapView map, PackedRows selection, Range entries, Index* columns, T* values) override {
    const CsrView<T> packed{static_cast<LocalIndex>(selection.starts.size - 1), selection.starts.data, nullptr,
                            nullptr};
    executor_.each_entry(packed, entries, [=] DSPMV_ON_DEVICE(Count i, Count k) {
      const Count source = a.starts[selection.rows[i]] + k - packed.starts[i];
      if (columns != nullptr) columns[k - entries.begin] = map.global(a.columns[source]);
      if (values != nullptr) values[k - entries.begin] = a.values[source];
    });
  }

  void diagonal(CsrView<T> a, ColumnMapView map, Index first_row, T* elements) override {
    executor_.each(a.rows, [=] DSPMV_ON_DEVICE(Count row) {
      const Count j = bisect(a.length(row), [&](Count i) { return map.global(a.column(row, i)) < first_row + row; });
      const bool is_stored = j < a.length(row) && map.global(a.column(row, j)) == first_row + row;
      elements[row] = is_stored ? a.value(row, j) : T{0};
    });
  }

  void conjugate(View<T> values) override {
    executor_.each(is_complex<T> ? values.size : 0,
                   [=] DSPMV_ON_DEVICE(Count k) { values.data[k] = conj(values.data[k]); });
  }

  Buffer<T> scaled(View<const T> values, double factor) override {
    Buffer<T> result(device(), values.size);
    executor_.each(values.size, [=, scaled = result.data()] DSPMV_ON_DEVICE(Count k) {
      scaled[k] = scaled_keeping_nonzero(values.data[k], factor);
    });
    return result;
  }

  Buffer<T> rounded(View<const Wide<T>> values) override {
    Buffer<T> result(device(), values.size);
    executor_.each(values.size,
                   [=, to = result.data()] DSPMV_ON_DEVICE(Count k) { to[k] = static_cast<T>(values.data[k]); });
    return result;
  }

  Buffer<double> magnitudes(View<const T> values) override {
    Buffer<double> result(device(), values.size);
    executor_.each(values.size,
                   [=, to = result.data()] DSPMV_ON_DEVICE(Count k) { to[k] = magnitude(Wide<T>(values.data[k])); });
    return result;
  }

  void subtract_by_column(DeviceCsr<T>& a, const T* shifts) override {
    executor_.each(a.entries(), [=, columns = a.columns.data(), values = a.values.data()] DSPMV_ON_DEVICE(Count k) {
      values[k] -= shifts[columns[k]];
    });
  }

  // nvcc lets only public members and types take part in a kernel's lambda.

  struct Target {
    LocalIndex* columns;
    T* values;

    DSPMV_ON_DEVICE void store(Count k, Index column, T value) const {
      columns[k] = static_cast<LocalIndex>(column);
      values[k] = value;
    }
  };

  DSPMV_ON_DEVICE static Count count_below(CsrView<T> a, Count row, Index column) {
    return bisect(a.length(row), [&](Count j) { return a.columns[a.starts[row] + j] < column; });
  }

  template <typename Item>
  void permute(Buffer<Item>& items, const Buffer<LocalIndex>& order) {
    Buffer<Item> permuted(device(), order.size());
    executor_.each(order.size(), [from = items.data(), to = permuted.data(),
                                  place = order.data()] DSPMV_ON_DEVICE(Count k) { to[k] = from[place[k]]; });
    items = std::move(permuted);
  }

  /// Returns how many lie outside. They go to `list` in any order, unless that is null.
  Count list_outside(Indices indices, Range owned, Index* list) {
    Buffer<Count> listed(device(), std::vector<Count>{0});
    executor_.each(indices.size, [=, count = listed.data()] DSPMV_ON_DEVICE(Count i) {
      const Index index = indices[i];
      if (index >= owned.begin && index < owned.end) return;
      const Count place = Executor::increment(*count);
      if (list != nullptr) list[place] = index;
    });
    return download_one(device(), listed.data());
  }

 private:
  [[nodiscard]] Device& device() const { return executor_.device(); }

  /// Turns counts, with a zero at their end, into starts.
  template <typename Number>
  Count total_after_scan(Buffer<Number>& counts) {
    executor_.scan(counts.view());
    return download_one(device(), counts.data() + counts.size() - 1);
  }

  Executor executor_;
  PortableCsrStatistics<T, Executor> statistics_;
};

}  // namespace dspmv
