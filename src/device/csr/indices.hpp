#pragma once

#include <limits>

#include "core/bisect.hpp"
#include "device/buffer.hpp"
#include "partition/column_map.hpp"

namespace dspmv {

/// A ColumnMap as kernels take it. The default one leaves every number as it is.
struct ColumnMapView {
  Index first_owned = 0;
  Count owned = std::numeric_limits<Count>::max();
  View<const Index> ghosts{};
  Count ghosts_below = 0;
  const LocalIndex* ghost_numbers = nullptr;  ///< If there is one, a table that begins with the first ghost.

  /// One in which i stands for numbers[i]. They may come in any order, so only `global` applies.
  static ColumnMapView table(View<const Index> numbers) { return {0, 0, numbers, numbers.size}; }

  [[nodiscard]] DSPMV_ON_DEVICE Index global(Index local) const {
    if (ghosts.size > 0 && local < ghosts_below) return ghosts.data[local];
    if (ghosts.size > 0 && local - ghosts_below >= owned) return ghosts.data[local - owned];
    return first_owned + local - ghosts_below;
  }

  [[nodiscard]] DSPMV_ON_DEVICE Index local(Index global) const {
    if (global >= first_owned && global - first_owned < owned) return ghosts_below + global - first_owned;
    if (ghost_numbers != nullptr) return ghost_numbers[global - ghosts.data[0]];
    const Count ghost = bisect(ghosts.size, [&](Count i) { return ghosts.data[i] < global; });
    return ghost < ghosts_below ? ghost : ghost + owned;
  }
};

/// A copy of a ColumnMap on a device.
class DeviceColumnMap {
 public:
  /// For so many `lookups` of local numbers, a table may pay.
  DeviceColumnMap(Device& device, const ColumnMap& map, Count lookups = 0)
      : ghosts_(device, map.ghosts()),
        ghost_numbers_(device, map.ghost_table(std::min(lookups / 4, device.room() / 64))),
        view_{map.owned().begin, map.owned().size(), ghosts_.view(), map.owned_locally().begin, ghost_numbers_.data()} {
  }

  [[nodiscard]] ColumnMapView view() const { return view_; }

 private:
  Buffer<Index> ghosts_;
  Buffer<LocalIndex> ghost_numbers_;
  ColumnMapView view_;
};

/// Integers of 32 or 64 bits in device memory, each of which stands for the number that `map` gives it.
struct Indices {
  template <typename Integer>
  explicit Indices(View<Integer> integers, ColumnMapView meaning = {})
      : data(integers.data),
        size(integers.size),
        is_wide(sizeof(Integer) == sizeof(Index)),
        is_signed(std::is_signed_v<Integer>),
        map(meaning) {}

  [[nodiscard]] DSPMV_ON_DEVICE Index operator[](Count i) const {
    if (is_wide) return map.global(static_cast<const Index*>(data)[i]);
    const std::uint32_t bits = static_cast<const std::uint32_t*>(data)[i];
    return map.global(is_signed ? Index{static_cast<std::int32_t>(bits)} : Index{bits});
  }

  const void* data;
  Count size;
  bool is_wide;
  bool is_signed;
  ColumnMapView map;
};

}  // namespace dspmv
