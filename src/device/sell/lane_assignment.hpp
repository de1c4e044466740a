#pragma once

#include "device/sell/encoder.hpp"
#include "device/sell/plan.hpp"

namespace dspmv::sell {

inline constexpr int piece_entries = 32 * lanes;

/// A row gets a lane unless it would leave its neighbours waiting, or outlast an even share of a GPU's work.
inline int longest_whole_row(Count rows, Count entries) {
  constexpr Count lanes_of_a_gpu = Count{1} << 18U;
  const Count most = std::clamp<Count>(entries / lanes_of_a_gpu, 128, 512);
  return static_cast<int>(std::clamp<Count>(4 * entries / std::max<Count>(1, rows), lanes, most));
}

/// Says which entries go in which lane.
template <Scalar T>
struct LaneAssignment {
  CsrView<T> a;
  int longest_whole_row;
  View<const LongRow> long_rows;
  const LocalIndex* sorted_rows;
  CommonCodes<T> common;

  LaneAssignment(const DeviceCsr<T>& csr, const Plan<T>& plan)
      : a(csr.view()),
        longest_whole_row(plan.longest_whole_row),
        long_rows(plan.long_rows.view()),
        sorted_rows(plan.sorted_rows.data()),
        common{plan.common_table.values.view(), plan.common_table.codes.data(), plan.common_table.codes.size()} {
    if (!plan.renumbering.entry_columns.empty()) a.columns = plan.renumbering.entry_columns.data();
  }

  [[nodiscard]] DSPMV_ON_DEVICE LaneEntries whole(Count row) const {
    const Count length = a.length(row);
    return length == 0 || length > longest_whole_row ? LaneEntries{}
                                                     : LaneEntries{a.starts[row], static_cast<int>(length)};
  }

  [[nodiscard]] DSPMV_ON_DEVICE LaneEntries piece(Count number) const {
    const LongRow owner =
        long_rows.data[bisect(long_rows.size, [&](Count i) { return long_rows.data[i].first_piece <= number; }) - 1];
    const Count first = a.starts[owner.row] + ((number - owner.first_piece) * piece_entries);
    const Count left = a.starts[owner.row + 1] - first;
    return {first, left < piece_entries ? static_cast<int>(left) : piece_entries};
  }

  [[nodiscard]] DSPMV_ON_DEVICE Count row(RowPlacement placement, Count slice, int lane) const {
    const Count place = (slice * lanes) + lane;
    return placement == RowPlacement::sorted && place < a.rows ? sorted_rows[place] : place;
  }

  /// For a slice of whole rows, or for a piece, by its number among those.
  template <typename Lanes>
  [[nodiscard]] DSPMV_ON_DEVICE Encoder<T, Lanes> encoder(RowPlacement placement, Count number) const {
    if (placement != RowPlacement::piece) {
      return {a, common, 1, [&](int lane) { return whole(row(placement, number, lane)); }};
    }
    const LaneEntries all = piece(number);
    return {a, common, lanes,
            [&](int lane) { return LaneEntries{all.first + lane, (all.length - lane + lanes - 1) / lanes}; }};
  }
};

}  // namespace dspmv::sell
