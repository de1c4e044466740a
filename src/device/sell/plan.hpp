#pragma once

#include "device/buffer.hpp"
#include "device/sell/totals.hpp"

namespace dspmv::sell {

/// Columns in the order of their use, without those that are never used. Both are empty if the order is unchanged.
struct Renumbering {
  Buffer<LocalIndex> old_columns{};    ///< Of each new one.
  Buffer<LocalIndex> entry_columns{};  ///< The new one of each entry.
};

/// All the distinct values of a matrix. It is empty if slices have their own.
template <Scalar T>
struct CommonTable {
  Buffer<T> values{};
  Buffer<WideCode> codes{};  ///< For encoding alone, as in CommonCodes.
};

/// What a matrix would look like, which is known before the memory for it is taken.
template <Scalar T>
struct Plan {
  Buffer<Slice> slices;
  Buffer<LongRow> long_rows;  ///< With one more for the end.
  Count pieces = 0;
  Totals totals{};
  Renumbering renumbering{};
  CommonTable<T> common_table{};

  // For encoding alone.
  int longest_whole_row = 0;
  Buffer<LocalIndex> sorted_rows{};  ///< Each window's, from the longest down; empty if no window gains by that.
  Buffer<LocalIndex> origins{};      ///< The number of each slice before the pieces were mixed in.

  /// The long rows, without the one for the end.
  [[nodiscard]] View<const LongRow> rows_in_pieces() const { return {long_rows.data(), long_rows.size() - 1}; }

  /// Whether a Slice can say where its data start.
  [[nodiscard]] bool is_addressable() const {
    return std::max(totals.value_units, totals.record_units) <= Count{UINT32_MAX};
  }

  [[nodiscard]] Count largest_array() const {
    return std::max((totals.record_units * record_unit) + record_margin, totals.value_units * lanes * size_of<T>);
  }

  [[nodiscard]] Count bytes() const {
    return slices.bytes() + long_rows.bytes() + renumbering.old_columns.bytes() + common_table.values.bytes() +
           (totals.record_units * record_unit) + (totals.value_units * lanes * size_of<T>);
  }
};

/// The most that making a Plan holds, unless it has the room to renumber columns too.
constexpr Count planning_bytes(Count rows, Count entries) {
  return (32 * rows) + (4 * entries) + 4096;
}

}  // namespace dspmv::sell
