#pragma once

// From CSR to slices, written once for all back ends. device/executor.hpp says what it asks of each.

#include <bit>

#include "device/sell/common_table.hpp"
#include "device/sell/hot_columns.hpp"
#include "device/sell/survey.hpp"
#include "device/sell/writer.hpp"

namespace dspmv::sell {

/// A row gets a lane unless it would leave its neighbours waiting, or outlast an even share of a GPU's work.
inline int longest_whole_row(Count rows, Count entries) {
  constexpr Count lanes_of_a_gpu = Count{1} << 18U;
  const Count most = std::clamp<Count>(entries / lanes_of_a_gpu, 128, 512);
  return static_cast<int>(std::clamp<Count>(4 * entries / std::max<Count>(1, rows), lanes, most));
}

template <Scalar T>
LaneAssignment<T> assign_lanes(const DeviceCsr<T>& csr, const Plan<T>& plan) {
  CsrView<T> a = csr.view();
  if (!plan.renumbering.entry_columns.empty()) a.columns = plan.renumbering.entry_columns.data();
  return {a,
          plan.longest_whole_row,
          plan.long_rows.view(),
          plan.sorted_rows.data(),
          {plan.common_table.values.view(), plan.common_table.codes.view()}};
}

template <Scalar T, typename Executor>
void cut_long_rows(Executor& executor, CsrView<T> a, Plan<T>& plan) {
  Buffer<LongRowCounts> counts(executor.device(), Count{a.rows} + 1);
  LongRowCounts* before = counts.data();
  const int longest = plan.longest_whole_row;
  const auto count_pieces = DSPMV_STEP((a, longest, before), (Count row), {
    const auto pieces = static_cast<LocalIndex>((row_length(a, row) + piece_entries - 1) / piece_entries);
    before[row] = row_length(a, row) > longest ? LongRowCounts{1, pieces} : LongRowCounts{0, 0};
  });
  executor.each(counts.size(), count_pieces);
  const LongRowCounts total = total_after_scan(executor, counts);
  plan.pieces = total.pieces;
  plan.long_rows = {executor.device(), Count{total.rows} + 1};
  LongRow* long_rows = plan.long_rows.data();
  const auto list = DSPMV_STEP((a, longest, before, long_rows), (Count row), {
    if (row < a.rows && row_length(a, row) <= longest) return;
    long_rows[before[row].rows] = LongRow{static_cast<LocalIndex>(row), before[row].pieces};
  });
  executor.each(counts.size(), list);
}

/// Sorts the rows of a window by length where that saves more waiting than it costs in locality.
template <Scalar T, typename Executor>
void sort_uneven_windows(Executor& executor, const DeviceCsr<T>& csr, View<Survey> surveys, Plan<T>& plan) {
  using Lanes = Executor::Lanes;
  LaneAssignment<T> assignment = assign_lanes(csr, plan);
  const Count windows = ceil_div(csr.rows, window_rows);
  Buffer<int> flags(executor.device(), windows + 1);  // and their sum
  int* is_uneven = flags.data();
  executor.device().clear(is_uneven, flags.bytes());
  const auto flag_uneven = DSPMV_STEP((surveys, windows, is_uneven), (Count window), {
    const WindowSurvey all = survey_window(surveys, window);
    is_uneven[window] = 20 * all.slots > 21 * all.entries ? 1 : 0;
    if (is_uneven[window] != 0) Executor::increment(is_uneven[windows]);
  });
  executor.each(windows, flag_uneven);
  if (download_one(executor.device(), is_uneven + windows) == 0) return;

  Buffer<unsigned> keys(executor.device(), csr.rows);
  unsigned* key = keys.data();
  const int lengths = assignment.longest_whole_row + 1;
  const auto rank_by_length = DSPMV_STEP((assignment, lengths, key), (Count row), {
    key[row] =
        static_cast<unsigned>((((row / window_rows) + 1) * lengths) - 1 - entries_of_row(assignment, row).length);
  });
  executor.each(keys.size(), rank_by_length);
  plan.sorted_rows = executor.order_by(std::move(keys), std::bit_width(static_cast<unsigned>(windows * lengths)));
  assignment.sorted_rows = plan.sorted_rows.data();

  Buffer<Survey> alternatives(executor.device(), surveys.size);
  const View<Survey> sorted = alternatives.view();
  const auto survey_sorted = DSPMV_STEP((assignment, is_uneven, sorted), (Count slice), {
    const Count window = slice / window_slices;
    if (is_uneven[window] == 0) return;
    const Survey survey = survey_slice<Lanes>(assignment, RowPlacement::sorted, slice, window * window_rows);
    Lanes::once([&] { sorted.data[slice] = survey; });
  });
  executor.each_slice(surveys.size, survey_sorted);
  const auto compare = DSPMV_STEP((surveys, sorted, is_uneven), (Count window), {
    if (is_uneven[window] == 0) return;
    is_uneven[window] = survey_window(sorted, window).cost < survey_window(surveys, window).cost ? 1 : 0;
  });
  executor.each(windows, compare);
  const auto adopt = DSPMV_STEP((surveys, sorted, is_uneven), (Count slice), {
    if (is_uneven[slice / window_slices] != 0) surveys.data[slice] = sorted.data[slice];
  });
  executor.each(surveys.size, adopt);
}

/// Puts each piece beside the rows that are likely to use the same part of x, and gives every slice its place.
template <Scalar T, typename Executor>
void arrange_slices(Executor& executor, const DeviceCsr<T>& csr, View<const Survey> surveys, Plan<T>& plan) {
  const LaneAssignment<T> assignment = assign_lanes(csr, plan);
  const Count cols = csr.cols;
  Buffer<unsigned> keys(executor.device(), surveys.size);
  unsigned* key = keys.data();
  const auto rank_by_window = DSPMV_STEP((assignment, cols, surveys, key), (Count i), {
    const Slice slice = surveys.data[i].slice;
    Count row = slice.target;
    if (slice.placement == RowPlacement::piece) {
      const LaneEntries piece = entries_of_piece(assignment, slice.target);
      row = Count{assignment.a.columns[piece.first + (piece.length / 2)]} * assignment.a.rows / cols;
    }
    key[i] = static_cast<unsigned>((2 * (row / window_rows)) + (slice.placement == RowPlacement::piece ? 0 : 1));
  });
  executor.each(keys.size(), rank_by_window);
  plan.origins = executor.order_by(std::move(keys), std::bit_width(2U * (csr.rows / window_rows) + 1));

  const LocalIndex* origins = plan.origins.data();
  Buffer<Totals> totals(executor.device(), surveys.size + 1);
  Totals* before = totals.data();
  const auto measure = DSPMV_STEP((surveys, origins, before), (Count i), {
    const Survey survey = i < surveys.size ? surveys.data[origins[i]] : Survey{};
    before[i] = Totals{survey.value_units, survey.record_units, slots_of(survey.slice), survey.lines};
  });
  executor.each(totals.size(), measure);
  plan.totals = total_after_scan(executor, totals);
  plan.slices = {executor.device(), surveys.size};
  Slice* slices = plan.slices.data();
  const auto place = DSPMV_STEP((surveys, origins, before, slices), (Count i), {
    slices[i] = surveys.data[origins[i]].slice;
    slices[i].values = static_cast<std::uint32_t>(before[i].value_units);
    slices[i].record = static_cast<std::uint32_t>(before[i].record_units);
  });
  executor.each(surveys.size, place);
}

template <Scalar T, typename Executor>
void plan_slices(Executor& executor, const DeviceCsr<T>& csr, Plan<T>& plan) {
  using Lanes = Executor::Lanes;
  const LaneAssignment<T> assignment = assign_lanes(csr, plan);
  const Count whole_slices = ceil_div(csr.rows, lanes);
  Buffer<Survey> surveys(executor.device(), whole_slices + plan.pieces);
  Survey* out = surveys.data();
  const auto survey_in_order = DSPMV_STEP((assignment, whole_slices, out), (Count i), {
    const bool is_whole = i < whole_slices;
    const RowPlacement placement = is_whole ? RowPlacement::in_order : RowPlacement::piece;
    const Count number = is_whole ? i : i - whole_slices;
    const Survey survey = survey_slice<Lanes>(assignment, placement, number, is_whole ? number * lanes : number);
    Lanes::once([&] { out[i] = survey; });
  });
  executor.each_slice(surveys.size(), survey_in_order);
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
  using Lanes = Executor::Lanes;
  const LaneAssignment<T> assignment = assign_lanes(csr, plan);
  const LocalIndex* origins = plan.origins.data();
  const auto write = DSPMV_STEP((assignment, origins, out), (Count i), {
    const Slice slice = out.slices[i];
    write_slice<Lanes>(assignment, slice.placement == RowPlacement::piece ? slice.target : origins[i], slice, out);
  });
  executor.each_slice(out.slice_count, write);
}

}  // namespace dspmv::sell
