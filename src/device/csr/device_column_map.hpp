#pragma once

#include "device/buffer.hpp"
#include "device/csr/indices.hpp"
#include "partition/column_map.hpp"

namespace dspmv {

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

}  // namespace dspmv
