#pragma once

#include "device/sell/common_codes.hpp"

namespace dspmv::sell {

inline constexpr int piece_entries = 32 * lanes;

/// Says which entries go in which lane.
template <Scalar T>
struct LaneAssignment {
  CsrView<T> a;
  int longest_whole_row;
  View<const LongRow> long_rows;
  const LocalIndex* sorted_rows;
  CommonCodes<T> common;
};

/// Some entries of the CSR.
struct LaneEntries {
  Count first;
  int length;
};

/// None if the row is long.
template <Scalar T>
DSPMV_ON_DEVICE LaneEntries entries_of_row(LaneAssignment<T> assignment, Count row) {
  const Count length = row_length(assignment.a, row);
  const bool is_whole = length > 0 && length <= assignment.longest_whole_row;
  return is_whole ? LaneEntries{assignment.a.starts[row], static_cast<int>(length)} : LaneEntries{0, 0};
}

template <Scalar T>
DSPMV_ON_DEVICE LaneEntries entries_of_piece(LaneAssignment<T> assignment, Count piece) {
  const LongRow* rows = assignment.long_rows.data;
  const Count after = bisect(assignment.long_rows.size, [&](Count i) { return rows[i].first_piece <= piece; });
  const LongRow owner = rows[after - 1];
  const Count first = assignment.a.starts[owner.row] + ((piece - owner.first_piece) * piece_entries);
  const Count left = assignment.a.starts[owner.row + 1] - first;
  const LaneEntries entries = {first, left < piece_entries ? static_cast<int>(left) : piece_entries};
  return entries;
}

/// In a slice of whole rows, by its number among those.
template <Scalar T>
DSPMV_ON_DEVICE Count row_in_lane(LaneAssignment<T> assignment, RowPlacement placement, Count slice, int lane) {
  const Count place = (slice * lanes) + lane;
  return placement == RowPlacement::sorted && place < assignment.a.rows ? assignment.sorted_rows[place] : place;
}

}  // namespace dspmv::sell
