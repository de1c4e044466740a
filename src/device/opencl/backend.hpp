#pragma once

// The way into the OpenCL back end. It names no OpenCL type, and a build without the headers has it too.

#include <memory>
#include <vector>

#include "device/device.hpp"
#include "device/opencl/selection.hpp"

namespace dspmv::opencl {

/// Those of every platform. Throws, with the cause, if there is none.
std::vector<DeviceInfo> list_devices();

/// Before the first `list_devices`, while no other thread uses the environment. PoCL offers no device unless it can
/// write to its cache, so under a read-only home it gets a temporary one.
void prepare_platforms();

/// This rank's choices will count on `capacity` bytes of it.
std::unique_ptr<Device> open_device(const DeviceInfo& info, Count capacity);

}  // namespace dspmv::opencl
