#pragma once

#include <memory>

#include "device/opencl/queue.hpp"

namespace dspmv::opencl {

/// If it `adds_up`, its seconds are those of all its starts and stops.
std::unique_ptr<DeviceTimer> make_timer(Queue& queue, bool adds_up);

}  // namespace dspmv::opencl
