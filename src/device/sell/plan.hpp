#pragma once

#include "device/buffer.hpp"
#include "device/sell/layout.hpp"

namespace dspmv::sell {

/// Sums over slices.
struct Totals {
  Count value_units;
  Count record_units;
  Count slots;  ///< What one lane goes through, waits included.
  Count lines;  ///< As in a Survey.

  /// Whether most lanes of a step have a cache line of x to themselves. 32 random columns count as 20 lines.
  [[nodiscard]] bool is_scattered() const { return lines > 16 * slots; }

  [[nodiscard]] bool has_many_plain_values() const { return 8 * value_units > slots; }

  DSPMV_PORTABLE Totals operator+(const Totals& other) const {
    return {value_units + other.value_units, record_units + other.record_units, slots + other.slots,
            lines + other.lines};
  }
};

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

  /// Whether a Slice can say where its data start.
  [[nodiscard]] bool is_addressable() const {
    return std::max(totals.value_units, totals.record_units) <= Count{UINT32_MAX};
  }

  [[nodiscard]] Count bytes() const {
    return slices.bytes() + long_rows.bytes() + renumbering.old_columns.bytes() + common_table.values.bytes() +
           (totals.record_units * Slice::record_unit) + (totals.value_units * lanes * size_of<T>);
  }
};

/// The most that making a Plan holds, unless it has the room to renumber columns too.
constexpr Count planning_bytes(Count rows, Count entries) {
  return (32 * rows) + (4 * entries) + 4096;
}

}  // namespace dspmv::sell
