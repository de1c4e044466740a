#pragma once

// Goes through the entries of one slice step by step, and collects its distinct values.

#include <climits>

#include "core/bits.hpp"
#include "device/sell/lane_assignment.hpp"
#include "device/sell/lanes.hpp"

namespace dspmv::sell {

template <Scalar T, typename Lanes>
struct Encoder {
  CsrView<T> a;
  CommonCodes<T> common;
  PerLane<LaneEntries, Lanes> strands;
  int stride;  ///< Between the entries of a strand.
  int longest;
  int entries;

  /// The distinct values. They are told apart by their bits, which keeps -0 from turning into 0.
  SharedArray<T, narrow_codes, Lanes> table;
  int table_size;

  // Where a walk stands.
  PerLane<int, Lanes> taken;
  PerLane<LocalIndex, Lanes> diagonals;  ///< The next column less the lane.
};

/// For a slice of whole rows, or for a piece, by its number among those.
template <Scalar T, typename Lanes>
DSPMV_ON_DEVICE void open_slice(Encoder<T, Lanes>& self, LaneAssignment<T> assignment, RowPlacement placement,
                                Count number) {
  self.a = assignment.a;
  self.common = assignment.common;
  self.stride = placement == RowPlacement::piece ? lanes : 1;
  if (placement == RowPlacement::piece) {
    const LaneEntries all = entries_of_piece(assignment, number);
    Lanes::each([&](int lane) {
      self.strands[lane].first = all.first + lane;
      self.strands[lane].length = (all.length - lane + lanes - 1) / lanes;
    });
  } else {
    Lanes::each([&](int lane) {
      self.strands[lane] = entries_of_row(assignment, row_in_lane(assignment, placement, number, lane));
    });
  }
  // Not as a minimum of negated lengths: for sm_90, ptxas 13.0 drops the signs from a chain of those.
  self.longest = Lanes::max([&](int lane) { return self.strands[lane].length; });
  self.entries = Lanes::sum([&](int lane) { return self.strands[lane].length; });
  self.table_size = 0;
}

template <Scalar T, typename Lanes>
DSPMV_ON_DEVICE LocalIndex column_in_lane(const Encoder<T, Lanes>& self, int lane, int j) {
  return self.a.columns[self.strands[lane].first + (j * self.stride)];
}

template <Scalar T, typename Lanes>
DSPMV_ON_DEVICE T value_in_lane(const Encoder<T, Lanes>& self, int lane, int j) {
  return self.a.values[self.strands[lane].first + (j * self.stride)];
}

DSPMV_ON_DEVICE inline bool has_lane(unsigned mask, int lane) {
  return ((mask >> lane) & 1U) != 0;
}

inline constexpr LocalIndex exhausted = INT_MAX;

/// It is for the lanes whose next column is within the reach of the index from the lowest, so entries on one diagonal
/// meet in one step even if some rows lack it.
struct Step {
  LocalIndex base;
  unsigned mask;  ///< Empty after the last step.
};

template <Scalar T, typename Lanes>
DSPMV_ON_DEVICE unsigned offset_from(const Encoder<T, Lanes>& self, LocalIndex base, int lane) {
  return static_cast<unsigned>(self.diagonals[lane]) - static_cast<unsigned>(base);
}

template <Scalar T, typename Lanes>
DSPMV_ON_DEVICE void move_lane(Encoder<T, Lanes>& self, int lane, int j) {
  self.taken[lane] = j;
  self.diagonals[lane] = j < self.strands[lane].length ? column_in_lane(self, lane, j) - lane : exhausted;
}

template <Scalar T, typename Lanes>
DSPMV_ON_DEVICE Step current_step(const Encoder<T, Lanes>& self, Indexing indexing) {
  const unsigned reach = indexing == Indexing::run ? 0 : (UINT_MAX >> (32 - 8 * index_bytes(indexing))) - 1;
  Step step = {Lanes::min([&](int lane) { return self.diagonals[lane]; }), 0};
  if (step.base == exhausted) return step;
  step.mask = Lanes::ballot(
      [&](int lane) { return self.diagonals[lane] != exhausted && offset_from(self, step.base, lane) <= reach; });
  return step;
}

template <Scalar T, typename Lanes>
DSPMV_ON_DEVICE Step first_step(Encoder<T, Lanes>& self, Encoding encoding) {
  Lanes::each([&](int lane) { move_lane(self, lane, 0); });
  return current_step(self, encoding.indexing);
}

template <Scalar T, typename Lanes>
DSPMV_ON_DEVICE Step step_after(Encoder<T, Lanes>& self, Step step, Encoding encoding) {
  Lanes::each([&](int lane) {
    if (has_lane(step.mask, lane)) move_lane(self, lane, self.taken[lane] + encoding.block);
  });
  return current_step(self, encoding.indexing);
}

/// The size of the slice's table if it lacks the value.
template <Scalar T, typename Lanes>
DSPMV_ON_DEVICE int own_code_of(const Encoder<T, Lanes>& self, T wanted) {
  int code = 0;
  while (code < self.table_size && !have_same_bits(self.table[code], wanted)) ++code;
  return code;
}

/// Fills the slice's table, unless it would take more than a value for every eight entries, or none is needed.
template <Scalar T, typename Lanes>
DSPMV_ON_DEVICE bool collect_values(Encoder<T, Lanes>& self) {
  if (self.common.table.size > 0) return true;
  for (int j = 0; j < self.longest; ++j) {
    PerLane<T, Lanes> values;
    Lanes::each([&](int lane) { values[lane] = j < self.strands[lane].length ? value_in_lane(self, lane, j) : 0; });
    const unsigned unknown = Lanes::ballot(
        [&](int lane) { return j < self.strands[lane].length && own_code_of(self, values[lane]) == self.table_size; });
    if (unknown == 0) continue;
    const unsigned adding = Lanes::distinct(values, unknown);
    const int size = self.table_size + count_ones(adding);
    if (size > narrow_codes || 8 * (size - 1) >= self.entries) return false;
    Lanes::each([&](int lane) {
      if (has_lane(adding, lane)) self.table[self.table_size + count_ones(adding & ((1U << lane) - 1))] = values[lane];
    });
    Lanes::synchronize();
    self.table_size = size;
  }
  return true;
}

}  // namespace dspmv::sell
