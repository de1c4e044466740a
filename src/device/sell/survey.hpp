#pragma once

// Finds the cheapest encoding of one slice.

#include "device/sell/encoder.hpp"

namespace dspmv::sell {

/// What a slice would be like.
struct Survey {
  Slice slice;  ///< Without its place in the arrays.
  int value_units;
  int record_units;
  int entries;
  int lines;  ///< About how many cache lines of x its steps touch, added up.
  int cost;   ///< Its bytes, and as many more as would arrive in the time that its instructions take.
};

/// Lines whose numbers differ by a multiple of 32 count as one.
template <Scalar T, typename Lanes>
DSPMV_ON_DEVICE int lines_of(const Encoder<T, Lanes>& self, Step step) {
  constexpr unsigned line = 16;
  return count_ones(Lanes::bit_or([&](int lane) {
    return has_lane(step.mask, lane) ? 1U << (static_cast<unsigned>(self.diagonals[lane] + lane) / line % 32) : 0;
  }));
}

template <Scalar T, typename Lanes>
DSPMV_ON_DEVICE bool is_constant(const Encoder<T, Lanes>& self, Step step) {
  if (self.table_size == 1) return true;
  PerLane<T, Lanes> values;
  Lanes::each(
      [&](int lane) { values[lane] = has_lane(step.mask, lane) ? value_in_lane(self, lane, self.taken[lane]) : 0; });
  const T first = Lanes::from(values, lowest_one(step.mask));
  return (step.mask & Lanes::ballot([&](int lane) { return !have_same_bits(values[lane], first); })) == 0;
}

/// The widest for which every lane's entries come in groups of adjacent columns.
template <Scalar T, typename Lanes>
DSPMV_ON_DEVICE int dense_block(const Encoder<T, Lanes>& self) {
  for (int block = widest_block; block > 1; --block) {
    unsigned misfits = Lanes::ballot([&](int lane) { return self.strands[lane].length % block != 0; });
    for (int j = 1; misfits == 0 && j < self.longest; ++j) {
      if (j % block == 0) continue;
      misfits = Lanes::ballot([&](int lane) {
        return j < self.strands[lane].length && column_in_lane(self, lane, j) - column_in_lane(self, lane, j - 1) != 1;
      });
    }
    if (misfits == 0) return block;
  }
  return 1;
}

template <typename Lanes>
DSPMV_ON_DEVICE int cost_of_instructions(Encoding encoding) {
  return encoding.block * (encoding.indexing == Indexing::run ? Lanes::cost_of_run : Lanes::cost_of_gather);
}

template <Scalar T, typename Lanes>
DSPMV_ON_DEVICE int step_cost(const Encoder<T, Lanes>& self, Encoding encoding) {
  int value_bytes = lanes * encoding.block * int{sizeof(T)};
  if (encoding.value_encoding != ValueEncoding::plain) {
    value_bytes = encoding.value_encoding == ValueEncoding::coded ? lanes * code_bytes(self.common.table) : sizeof(T);
  }
  const int column_bytes = (lanes * index_bytes(encoding.indexing)) + base_bytes(encoding.indexing);
  return column_bytes + value_bytes + cost_of_instructions<Lanes>(encoding);
}

template <Scalar T, typename Lanes>
DSPMV_ON_DEVICE Survey measure_slice(const Encoder<T, Lanes>& self, Slice slice, int lines) {
  constexpr int cost_of_line = 6;
  const Encoding encoding = encoding_numbered(slice.encoding);
  const int value_units = encoding.value_encoding == ValueEncoding::plain ? slots_of(slice) : 0;
  int table_size = 0;
  if (encoding.value_encoding != ValueEncoding::plain) {
    table_size = encoding.value_encoding == ValueEncoding::coded ? self.table_size : slice.steps;
  }
  const int record_bytes = sections_of(slice, encoding, self.common.table).table + (table_size * int{sizeof(T)});
  const int bytes = record_bytes + (value_units * lanes * int{sizeof(T)});
  const Survey survey = {
      .slice = slice,
      .value_units = value_units,
      .record_units = (record_bytes + record_unit - 1) / record_unit,
      .entries = self.entries,
      .lines = lines * encoding.block,
      .cost = bytes + (slice.steps * cost_of_instructions<Lanes>(encoding)) + (lines * encoding.block * cost_of_line)};
  return survey;
}

/// A narrower index takes fewer bytes in a step, but may make lanes wait, and so take more steps.
template <typename Lanes, Scalar T>
DSPMV_ON_DEVICE Survey survey_slice(LaneAssignment<T> assignment, RowPlacement placement, Count number, Count target) {
  Encoder<T, Lanes> self;
  open_slice(self, assignment, placement, number);
  const bool has_table = collect_values(self);
  const ValueEncoding usual = has_table ? ValueEncoding::coded : ValueEncoding::plain;
  const int block = has_table ? 1 : dense_block(self);
  const int fewest_steps = self.longest / block;
  const int longest_lane =
      lowest_one(Lanes::ballot([&](int lane) { return self.strands[lane].length == self.longest; }));

  Survey best = {};
  best.cost = INT_MAX;
  int bound = fewest_steps * step_cost(self, Encoding{Indexing::full, usual, block});
  for (int choice = 0; choice <= static_cast<int>(Indexing::full); ++choice) {
    Encoding encoding = {static_cast<Indexing>(choice), has_table ? ValueEncoding::constant : usual, block};
    int steps = 0;
    int lines = 0;
    int waits = 0;  // of the longest lane, each of which is sure to add a step
    int cost = step_cost(self, encoding);
    Step step = first_step(self, encoding);
    for (; step.mask != 0; step = step_after(self, step, encoding)) {
      if (encoding.value_encoding == ValueEncoding::constant && !is_constant(self, step)) {
        encoding.value_encoding = ValueEncoding::coded;
        cost = step_cost(self, encoding);
      }
      lines += lines_of(self, step);
      ++steps;
      if (!has_lane(step.mask, longest_lane)) ++waits;
      if ((fewest_steps + waits) * cost > bound) break;
    }
    if (step.mask != 0) continue;
    const Slice slice = {
        0, 0, static_cast<LocalIndex>(target), static_cast<std::uint16_t>(steps), number_of(encoding), placement};
    const Survey survey = measure_slice(self, slice, lines);
    if (survey.cost < best.cost) best = survey;
    bound = steps * cost;
    if (steps == fewest_steps) break;
  }
  return best;
}

inline constexpr int window_slices = window_rows / lanes;

/// Sums over the slices of a window.
struct WindowSurvey {
  Count entries;
  Count slots;
  Count cost;
};

DSPMV_ON_DEVICE inline WindowSurvey survey_window(View<Survey> surveys, Count window) {
  WindowSurvey sums = {0, 0, 0};
  for (Count i = window * window_slices; i < (window + 1) * window_slices && i < surveys.size; ++i) {
    sums.entries += surveys.data[i].entries;
    sums.slots += Count{lanes} * slots_of(surveys.data[i].slice);
    sums.cost += surveys.data[i].cost;
  }
  return sums;
}

}  // namespace dspmv::sell
