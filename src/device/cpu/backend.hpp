#pragma once

#include <memory>

#include "device/device.hpp"

namespace dspmv::cpu {

/// One core, with `capacity` bytes of host memory. It does all work at once. One that `can_spill` accounts for its
/// memory as a GPU does, which lets tests without a GPU follow the same paths.
std::unique_ptr<Device> open_device(Count capacity, bool can_spill = false);

}  // namespace dspmv::cpu
