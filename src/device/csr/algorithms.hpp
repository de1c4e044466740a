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
    const auto is_outside = DSPMV_STEP((indices, allowed), (Count i), {
      return index_at(indices, i) < allowed.begin || index_at(indices, i) >= allowed.end;
    });
    return executor_.find_first(indices.size, is_outside);
  }

  std::optional<Count> find_descent(View<const Count> starts) override {
    const auto descends = DSPMV_STEP((starts), (Count i), { return i > 0 && starts.data[i] < starts.data[i - 1]; });
    return executor_.find_first(starts.size, descends);
  }

  std::optional<Count> find_non_finite(View<const T> values) override {
    return executor_.find_first(values.size, DSPMV_STEP((values), (Count i), { return !is_finite(values.data[i]); }));
  }

  bool are_equal(View<const std::uint32_t> a, View<const std::uint32_t> b) override {
    if (a.size != b.size) return false;
    return !executor_.find_first(a.size, DSPMV_STEP((a, b), (Count i), { return a.data[i] != b.data[i]; }));
  }

  bool has_ascending_rows(const DeviceCsr<T>& csr) override {
    const CsrView<T> a = csr.view();
    Buffer<int> faults(device(), std::vector{0});
    int* fault = faults.data();
    const auto note_descent = DSPMV_STEP((a, fault), (Count row, Count k), {
      if (k > a.starts[row] && a.columns[k] <= a.columns[k - 1]) *fault = 1;
    });
    executor_.each_entry(a, {0, csr.entries()}, note_descent);
    return download_one(device(), fault) == 0;
  }

  void widen(Indices indices, Index* wide) override {
    executor_.each(indices.size, DSPMV_STEP((indices, wide), (Count i), { wide[i] = index_at(indices, i); }));
  }

  void renumber(Indices indices, ColumnMapView map, LocalIndex* numbers) override {
    const auto look_up = DSPMV_STEP((indices, map, numbers), (Count i),
                                    { numbers[i] = static_cast<LocalIndex>(local_number(map, index_at(indices, i))); });
    executor_.each(indices.size, look_up);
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
    LocalIndex* numbers = rows.data();
    const auto note_row = DSPMV_STEP((entries, numbers), (Count row, Count k),
                                     { numbers[k - entries.begin] = static_cast<LocalIndex>(row); });
    executor_.each_entry(a, entries, note_row);
    return rows;
  }

  std::vector<Count> group_by_owner(DeviceCoo<T>& a, const std::vector<Index>& row_starts) override {
    const Count entries = a.rows.size();
    const Count ranks = std::ssize(row_starts) - 1;
    const Buffer<Index> first_rows(device(), row_starts);
    const Index* first_row = first_rows.data();
    const LocalIndex* rows = a.rows.data();
    Buffer<unsigned> keys(device(), entries);
    unsigned* owner = keys.data();
    const auto find_owner = DSPMV_STEP((ranks, first_row, rows, owner), (Count k), {
      owner[k] = static_cast<unsigned>(bisect(ranks, [&](Count rank) { return first_row[rank + 1] <= rows[k]; }));
    });
    executor_.each(entries, find_owner);
    const Buffer<LocalIndex> order = executor_.order_by(std::move(keys), std::bit_width(static_cast<unsigned>(ranks)));
    permute(executor_, a.rows, order);
    permute(executor_, a.columns, order);
    permute(executor_, a.values, order);

    rows = a.rows.data();
    Buffer<Count> starts(device(), ranks + 1);
    Count* start = starts.data();
    const auto find_start = DSPMV_STEP((entries, first_row, rows, start), (Count rank), {
      start[rank] = bisect(entries, [&](Count k) { return rows[k] < first_row[rank]; });
    });
    executor_.each(ranks + 1, find_start);
    return download(device(), starts.view());
  }

  DeviceCsr<T> merge_repeats(const DeviceCsr<T>& csr, Repeats repeats) override {
    const CsrView<T> a = csr.view();
    const Count entries = csr.entries();
    Buffer<Count> places(device(), entries + 1);
    Count* place = places.data();
    device().clear(place, places.bytes());
    const auto mark_first = DSPMV_STEP((a, place), (Count row, Count k),
                                       { place[k] = k == a.starts[row] || a.columns[k] != a.columns[k - 1] ? 1 : 0; });
    executor_.each_entry(a, {0, entries}, mark_first);
    const Count merged = total_after_scan(executor_, places);

    DeviceCsr<T> result(csr.cols, {device(), csr.starts.size()}, {device(), merged}, {device(), merged});
    Count* starts = result.starts.data();
    executor_.each(csr.starts.size(),
                   DSPMV_STEP((a, place, starts), (Count row), { starts[row] = place[a.starts[row]]; }));
    const CsrEntries<T> to = entries_to_write(result);
    const bool adds_up = repeats == Repeats::sum;
    const auto merge = DSPMV_STEP((a, entries, place, adds_up, to), (Count k), {
      if (place[k + 1] == place[k]) return;
      auto sum = static_cast<Accumulator<T>>(a.values[k]);
      for (Count next = k + 1; next < entries && place[next + 1] == place[next]; ++next) {
        sum += static_cast<Accumulator<T>>(a.values[next]);
      }
      store_entry(to, place[k], a.columns[k], adds_up ? static_cast<T>(sum) : a.values[k]);
    });
    executor_.each(entries, merge);
    return result;
  }

  /// Columns ascend, so the owned entries of a row lie together, between its ghosts.
  SplitCsr<T> split(const DeviceCsr<T>& csr, Range owned) override {
    const CsrView<T> a = csr.view();
    Buffer<Count> owned_starts(device(), csr.starts.size());
    Buffer<LocalIndex> boundary_places(device(), csr.starts.size());
    Count* start = owned_starts.data();
    LocalIndex* place = boundary_places.data();
    const auto count_owned = DSPMV_STEP((a, owned, start, place), (Count row), {
      start[row] = count_below(a, row, owned.end) - count_below(a, row, owned.begin);
      place[row] = start[row] < row_length(a, row) ? 1 : 0;
    });
    executor_.each(csr.starts.size(), count_owned);
    const Count inside = total_after_scan(executor_, owned_starts);
    const Count outside = csr.entries() - inside;
    const Count rows = total_after_scan(executor_, boundary_places);

    const auto width = static_cast<LocalIndex>(owned.size());
    SplitCsr<T> parts{{width, std::move(owned_starts), {device(), inside}, {device(), inside}},
                      {csr.cols - width, {device(), rows + 1}, {device(), outside}, {device(), outside}},
                      {device(), rows}};
    Count* boundary_start = parts.boundary.starts.data();
    LocalIndex* boundary_row = parts.boundary_rows.data();
    const auto list_boundary = DSPMV_STEP((a, start, place, boundary_start, boundary_row), (Count row), {
      if (row < a.rows && place[row + 1] == place[row]) return;
      boundary_start[place[row]] = a.starts[row] - start[row];
      if (row < a.rows) boundary_row[place[row]] = static_cast<LocalIndex>(row);
    });
    executor_.each(csr.starts.size(), list_boundary);
    const CsrEntries<T> to_owned = entries_to_write(parts.owned);
    const CsrEntries<T> to_boundary = entries_to_write(parts.boundary);
    const auto deal = DSPMV_STEP((a, owned, width, start, to_owned, to_boundary), (Count row, Count k), {
      const LocalIndex column = a.columns[k];
      if (column < owned.begin) {
        store_entry(to_boundary, k - start[row], column, a.values[k]);
      } else if (column >= owned.end) {
        store_entry(to_boundary, k - start[row + 1], column - width, a.values[k]);
      } else {
        const Count below = a.columns[a.starts[row]] < owned.begin ? count_below(a, row, owned.begin) : 0;
        store_entry(to_owned, start[row] + k - a.starts[row] - below, column - owned.begin, a.values[k]);
      }
    });
    executor_.each_entry(a, {0, csr.entries()}, deal);
    return parts;
  }

  std::vector<Count> weigh_rows(CsrView<T> a, const Count* weights) override {
    Buffer<Count> sums(device(), a.rows);
    Count* sum = sums.data();
    const auto weigh = DSPMV_STEP((a, weights, sum), (Count row), {
      Count weight = 0;
      for (Count k = a.starts[row]; k < a.starts[row + 1]; ++k) weight += 1 + weights[a.columns[k]];
      sum[row] = weight;
    });
    executor_.each(a.rows, weigh);
    return download(device(), sums.view());
  }

  Buffer<Count> starts_of_selection(CsrView<T> a, View<const LocalIndex> rows) override {
    Buffer<Count> starts(device(), rows.size + 1);
    Count* start = starts.data();
    const auto measure =
        DSPMV_STEP((a, rows, start), (Count i), { start[i] = i < rows.size ? row_length(a, rows.data[i]) : 0; });
    executor_.each(starts.size(), measure);
    executor_.scan(starts.view());
    return starts;
  }

  void pack(CsrView<T> a, ColumnMapView map, PackedRows selection, Range entries, Index* columns, T* values) override {
    const CsrView<T> packed{static_cast<LocalIndex>(selection.starts.size - 1), selection.starts.data, nullptr,
                            nullptr};
    const LocalIndex* rows = selection.rows;
    const auto copy = DSPMV_STEP((a, map, packed, rows, entries, columns, values), (Count i, Count k), {
      const Count source = a.starts[rows[i]] + k - packed.starts[i];
      if (columns != nullptr) columns[k - entries.begin] = global_number(map, a.columns[source]);
      if (values != nullptr) values[k - entries.begin] = a.values[source];
    });
    executor_.each_entry(packed, entries, copy);
  }

  void diagonal(CsrView<T> a, ColumnMapView map, Index first_row, T* elements) override {
    const auto look_up = DSPMV_STEP((a, map, first_row, elements), (Count row),
                                    { elements[row] = value_at(a, map, row, first_row + row); });
    executor_.each(a.rows, look_up);
  }

  void conjugate(View<T> values) override {
    if (!is_complex<T>) return;
    executor_.each(values.size, DSPMV_STEP((values), (Count k), { values.data[k] = conj(values.data[k]); }));
  }

  void factors_to_reach(double target, View<const T> lengths, T* factors) override {
    const double most = std::numeric_limits<Real<T>>::max();
    const auto find_factor = DSPMV_STEP((target, most, lengths, factors), (Count i), {
      const double length = real_part(lengths.data[i]);
      factors[i] = static_cast<T>(length == 0 || length >= target ? 1.0 : fmin(target / length, most));
    });
    executor_.each(lengths.size, find_factor);
  }

  void deinterleave(Block<const T> w, Columns<T> v) override {
    const T* from = w.data;
    T* to = v.data;
    const int width = w.width;
    const Count stride = v.stride;
    const auto spread_row = DSPMV_STEP((from, to, width, stride), (Count row), {
      for (int j = 0; j < width; ++j) to[(j * stride) + row] = from[(row * width) + j];
    });
    executor_.each(w.rows, spread_row);
  }

  Buffer<T> scaled(View<const T> values, double factor) override {
    Buffer<T> result(device(), values.size);
    T* to = result.data();
    const auto scale =
        DSPMV_STEP((values, factor, to), (Count k), { to[k] = scaled_keeping_nonzero(values.data[k], factor); });
    executor_.each(values.size, scale);
    return result;
  }

  Buffer<T> rounded(View<const Wide<T>> values) override {
    Buffer<T> result(device(), values.size);
    T* to = result.data();
    executor_.each(values.size, DSPMV_STEP((values, to), (Count k), { to[k] = static_cast<T>(values.data[k]); }));
    return result;
  }

  Buffer<double> magnitudes(View<const T> values) override {
    Buffer<double> result(device(), values.size);
    double* to = result.data();
    const auto measure =
        DSPMV_STEP((values, to), (Count k), { to[k] = magnitude(static_cast<Wide<T>>(values.data[k])); });
    executor_.each(values.size, measure);
    return result;
  }

  void subtract_by_column(DeviceCsr<T>& csr, const T* shifts) override {
    const CsrEntries<T> a = entries_to_write(csr);
    executor_.each(csr.entries(), DSPMV_STEP((a, shifts), (Count k), { a.values[k] -= shifts[a.columns[k]]; }));
  }

  /// Returns how many lie outside. They go to `list` in any order, unless that is null. It is public because nvcc lets
  /// no other member hold a kernel's lambda.
  Count list_outside(Indices indices, Range owned, Index* list) {
    Buffer<Count> listed(device(), std::vector<Count>{0});
    Count* count = listed.data();
    const auto note_if_outside = DSPMV_STEP((indices, owned, list, count), (Count i), {
      const Index index = index_at(indices, i);
      if (index >= owned.begin && index < owned.end) return;
      const Count place = Executor::increment(*count);
      if (list != nullptr) list[place] = index;
    });
    executor_.each(indices.size, note_if_outside);
    return download_one(device(), count);
  }

 private:
  [[nodiscard]] Device& device() const { return executor_.device(); }

  Executor executor_;
  PortableCsrStatistics<T, Executor> statistics_;
};

}  // namespace dspmv
