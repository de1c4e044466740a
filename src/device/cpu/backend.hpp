#pragma once

#include <memory>

#include "device/device.hpp"

namespace dspmv::cpu {

/// One core, with `capacity` bytes of host memory. It does all work at once.
std::unique_ptr<Device> open_device(Count capacity);

}  // namespace dspmv::cpu
