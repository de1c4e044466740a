#pragma once

// What the planner adds up with a scan.

#include "device/sell/layout.hpp"

namespace dspmv::sell {

struct LongRowCounts {
  LocalIndex rows;
  LocalIndex pieces;

  DSPMV_PORTABLE LongRowCounts operator+(const LongRowCounts& other) const {
    return {rows + other.rows, pieces + other.pieces};
  }
};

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

}  // namespace dspmv::sell
