#pragma once

#include <memory>

#include "device/opencl/queue.hpp"

namespace dspmv::opencl {

std::unique_ptr<Channel> make_channel(Queue& queue, std::atomic<Count>& transferred);

}  // namespace dspmv::opencl
