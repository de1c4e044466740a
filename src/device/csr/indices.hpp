#pragma once

// Numbers of rows and columns in device memory, and what they stand for.

#include <limits>

#include "device/csr/view.hpp"
#include "device/view.hpp"

namespace dspmv {

/// A ColumnMap as kernels take it. The default one leaves every number as it is.
struct ColumnMapView {
  Index first_owned = 0;
  Count owned = std::numeric_limits<Count>::max();
  View<const Index> ghosts{};
  Count ghosts_below = 0;
  const LocalIndex* ghost_numbers = nullptr;  ///< If there is one, a table that begins with the first ghost.

  /// One in which i stands for numbers[i]. They may come in any order, so only `global_number` applies.
  static ColumnMapView table(View<const Index> numbers) { return {0, 0, numbers, numbers.size}; }
};

DSPMV_ON_DEVICE inline Index global_number(ColumnMapView map, Index column) {
  if (map.ghosts.size > 0 && column < map.ghosts_below) return map.ghosts.data[column];
  if (map.ghosts.size > 0 && column - map.ghosts_below >= map.owned) return map.ghosts.data[column - map.owned];
  return map.first_owned + column - map.ghosts_below;
}

DSPMV_ON_DEVICE inline Index local_number(ColumnMapView map, Index column) {
  const Index place = column - map.first_owned;
  if (place >= 0 && place < map.owned) return map.ghosts_below + place;
  if (map.ghost_numbers != nullptr) return map.ghost_numbers[column - map.ghosts.data[0]];
  const Count ghost = bisect(map.ghosts.size, [&](Count i) { return map.ghosts.data[i] < column; });
  return ghost < map.ghosts_below ? ghost : ghost + map.owned;
}

/// The entry of a row in the column with this global number, or zero.
template <Scalar T>
DSPMV_ON_DEVICE T value_at(CsrView<T> a, ColumnMapView map, Count row, Index column) {
  const LocalIndex* columns = a.columns + a.starts[row];
  const Count j = bisect(row_length(a, row), [&](Count i) { return global_number(map, columns[i]) < column; });
  const bool is_stored = j < row_length(a, row) && global_number(map, columns[j]) == column;
  return is_stored ? value_in_row(a, row, j) : static_cast<T>(0);
}

/// Integers of 32 or 64 bits in device memory, each of which stands for the number that `map` gives it.
struct Indices {
  template <typename Integer>
  explicit Indices(View<Integer> integers, ColumnMapView meaning = {})
      : data(integers.data),
        size(integers.size),
        is_wide(sizeof(Integer) == sizeof(Index)),
        is_signed(std::is_signed_v<Integer>),
        map(meaning) {}

  const void* data;
  Count size;
  bool is_wide;
  bool is_signed;
  ColumnMapView map;
};

DSPMV_ON_DEVICE inline Index index_at(Indices indices, Count i) {
  if (indices.is_wide) return global_number(indices.map, static_cast<const Index*>(indices.data)[i]);
  const std::uint32_t bits = static_cast<const std::uint32_t*>(indices.data)[i];
  return global_number(indices.map, indices.is_signed ? Index{static_cast<std::int32_t>(bits)} : Index{bits});
}

}  // namespace dspmv
