#pragma once

// From CSR to slices, written once for all back ends. device/executor.hpp says what it asks of each.

#include <bit>

#include "device/sell/common_table.hpp"
#include "device/sell/hot_columns.hpp"
#include "device/sell/lane_assignment.hpp"

namespace dspmv::sell {

inline constexpr int window_slices = window_rows / lanes;

struct LongRowCounts {
  LocalIndex rows;
  LocalIndex pieces;

  DSPMV_PORTABLE LongRowCounts operator+(const LongRowCounts& other) const {
    return {rows + other.rows, pieces + other.pieces};
  }
};

template <Scalar T, typename Executor>
void cut_long_rows(Executor& executor, CsrView<T> a, Plan<T>& plan) {
  Buffer<LongRowCounts> counts(executor.device(), Count{a.rows} + 1);
  LongRowCounts* before = counts.data();
  const int longest = plan.longest_whole_row;
  executor.each(counts.size(), [=] DSPMV_ON_DEVICE(Count row) {
    const auto pieces = static_cast<LocalIndex>((a.length(row) + piece_entries - 1) / piece_entries);
    before[row] = a.length(row) > longest ? LongRowCounts{1, pieces} : LongRowCounts{};
  });
  executor.scan(counts.view());
  const LongRowCounts total = download_one(executor.device(), before + a.rows);
  plan.pieces = total.pieces;
  plan.long_rows = {executor.device(), Count{total.rows} + 1};
  LongRow* long_rows = plan.long_rows.data();
  executor.each(counts.size(), [=] DSPMV_ON_DEVICE(Count row) {
    if (row < a.rows && a.length(row) <= longest) return;
    long_rows[before[row].rows] = {static_cast<LocalIndex>(row), before[row].pieces};
  });
}

/// Sums over the slices of a window.
struct WindowSurvey {
  Count entries = 0;
  Count slots = 0;
  Count cost = 0;

  DSPMV_ON_DEVICE WindowSurvey(View<const Survey> surveys, Count window) {
    for (Count i = window * window_slices; i < (window + 1) * window_slices && i < surveys.size; ++i) {
      const Survey& survey = surveys.data[i];
      entries += survey.entries;
      slots += Count{lanes} * survey.slice.slots();
      cost += survey.cost;
    }
  }
};

/// Sorts the rows of a window by length where that saves more waiting than it costs in locality.
template <Scalar T, typename Executor>
void sort_uneven_windows(Executor& executor, const DeviceCsr<T>& csr, View<Survey> surveys, Plan<T>& plan) {
  LaneAssignment<T> assignment(csr, plan);
  const Count windows = ceil_div(csr.rows, window_rows);
  const View<const Survey> unsorted = surveys;
  Buffer<int> flags(executor.device(), windows + 1);  // and their sum
  int* is_uneven = flags.data();
  executor.device().clear(is_uneven, flags.bytes());
  executor.each(windows, [=] DSPMV_ON_DEVICE(Count window) {
    const WindowSurvey all(unsorted, window);
    is_uneven[window] = 20 * all.slots > 21 * all.entries ? 1 : 0;
    if (is_uneven[window] != 0) Executor::increment(is_uneven[windows]);
  });
  if (download_one(executor.device(), is_uneven + windows) == 0) return;

  Buffer<unsigned> keys(executor.device(), csr.rows);
  const int lengths = assignment.longest_whole_row + 1;
  executor.each(keys.size(), [=, key = keys.data()] DSPMV_ON_DEVICE(Count row) {
    key[row] = static_cast<unsigned>((((row / window_rows) + 1) * lengths) - 1 - assignment.whole(row).length);
  });
  plan.sorted_rows = executor.order_by(std::move(keys), std::bit_width(static_cast<unsigned>(windows * lengths)));
  assignment.sorted_rows = plan.sorted_rows.data();

  Buffer<Survey> alternatives(executor.device(), surveys.size);
  const View<Survey> sorted = alternatives.view();
  executor.each_slice(surveys.size, [=] DSPMV_ON_DEVICE(Count slice) {
    using Lanes = Executor::Lanes;
    const Count window = slice / window_slices;
    if (is_uneven[window] == 0) return;
    const Survey survey = assignment.template encoder<Lanes>(RowPlacement::sorted, slice)
                              .survey(static_cast<LocalIndex>(window * window_rows), RowPlacement::sorted);
    Lanes::once([&] { sorted.data[slice] = survey; });
  });
  executor.each(windows, [=] DSPMV_ON_DEVICE(Count window) {
    if (is_uneven[window] == 0) return;
    is_uneven[window] =
        WindowSurvey({sorted.data, sorted.size}, window).cost < WindowSurvey(unsorted, window).cost ? 1 : 0;
  });
  executor.each(surveys.size, [=] DSPMV_ON_DEVICE(Count slice) {
    if (is_uneven[slice / window_slices] != 0) surveys.data[slice] = sorted.data[slice];
  });
}

/// Puts each piece beside the rows that are likely to use the same part of x, and gives every slice its place.
template <Scalar T, typename Executor>
void arrange_slices(Executor& executor, const DeviceCsr<T>& csr, View<const Survey> surveys, Plan<T>& plan) {
  const LaneAssignment<T> assignment(csr, plan);
  const Count cols = csr.cols;
  Buffer<unsigned> keys(executor.device(), surveys.size);
  executor.each(keys.size(), [=, key = keys.data()] DSPMV_ON_DEVICE(Count i) {
    const Slice& slice = surveys.data[i].slice;
    Count row = slice.target;
    if (slice.placement == RowPlacement::piece) {
      const LaneEntries piece = assignment.piece(slice.target);
      row = Count{assignment.a.columns[piece.first + (piece.length / 2)]} * assignment.a.rows / cols;
    }
    key[i] = static_cast<unsigned>((2 * (row / window_rows)) + (slice.placement == RowPlacement::piece ? 0 : 1));
  });
  plan.origins = executor.order_by(std::move(keys), std::bit_width(2U * (csr.rows / window_rows) + 1));

  const LocalIndex* origins = plan.origins.data();
  Buffer<Totals> totals(executor.device(), surveys.size + 1);
  Totals* before = totals.data();
  executor.each(totals.size(), [=] DSPMV_ON_DEVICE(Count i) {
    const Survey survey = i < surveys.size ? surveys.data[origins[i]] : Survey{};
    before[i] = {survey.value_units, survey.record_units, survey.slice.slots(), survey.lines};
  });
  executor.scan(totals.view());
  plan.totals = download_one(executor.device(), before + surveys.size);
  plan.slices = {executor.device(), surveys.size};
  executor.each(surveys.size, [=, slices = plan.slices.data()] DSPMV_ON_DEVICE(Count i) {
    slices[i] = surveys.data[origins[i]].slice;
    slices[i].values = static_cast<std::uint32_t>(before[i].value_units);
    slices[i].record = static_cast<std::uint32_t>(before[i].record_units);
  });
}

template <Scalar T, typename Executor>
void plan_slices(Executor& executor, const DeviceCsr<T>& csr, Plan<T>& plan) {
  const LaneAssignment<T> assignment(csr, plan);
  const Count whole_slices = ceil_div(csr.rows, lanes);
  Buffer<Survey> surveys(executor.device(), whole_slices + plan.pieces);
  executor.each_slice(surveys.size(), [=, out = surveys.data()] DSPMV_ON_DEVICE(Count i) {
    using Lanes = Executor::Lanes;
    const bool is_whole = i < whole_slices;
    const RowPlacement placement = is_whole ? RowPlacement::in_order : RowPlacement::piece;
    const Count number = is_whole ? i : i - whole_slices;
    const Survey survey = assignment.template encoder<Lanes>(placement, number)
                              .survey(static_cast<LocalIndex>(is_whole ? number * lanes : number), placement);
    Lanes::once([&] { out[i] = survey; });
  });
  sort_uneven_windows(executor, csr, surveys.view().slice({0, whole_slices}), plan);
  arrange_slices<T>(executor, csr, surveys.view(), plan);
}

/// It follows from the matrix alone, never from a timing, so that a rerun adds in the same order.
template <Scalar T, typename Executor>
Plan<T> make_plan(Executor& executor, const DeviceCsr<T>& csr) {
  Plan<T> plan{.slices = {}, .long_rows = {}, .longest_whole_row = longest_whole_row(csr.rows, csr.entries())};
  cut_long_rows(executor, csr.view(), plan);
  plan_slices(executor, csr, plan);
  if (plan.totals.is_scattered()) plan.renumbering = put_hot_columns_first(executor, csr);
  if (plan.totals.has_many_plain_values()) plan.common_table = find_common_table(executor, csr);
  if (!plan.renumbering.old_columns.empty() || !plan.common_table.values.empty()) plan_slices(executor, csr, plan);
  return plan;
}

/// Queues the filling of arrays that were sized by `plan`.
template <Scalar T, typename Executor>
void encode(Executor& executor, const DeviceCsr<T>& csr, const Plan<T>& plan, const Arrays<T>& out) {
  const LaneAssignment<T> assignment(csr, plan);
  executor.each_slice(out.slice_count, [=, origins = plan.origins.data()] DSPMV_ON_DEVICE(Count i) {
    using Lanes = Executor::Lanes;
    const Slice slice = out.slices[i];
    const Count number = slice.placement == RowPlacement::piece ? slice.target : origins[i];
    assignment.template encoder<Lanes>(slice.placement, number).write(slice, out);
    if (slice.placement != RowPlacement::sorted) return;
    Lanes::each([&](int lane) {
      out.template section<RowOffset>(slice, 0)[lane] =
          static_cast<RowOffset>(assignment.row(RowPlacement::sorted, number, lane) - slice.target);
    });
  });
}

}  // namespace dspmv::sell
