#pragma once

// The way into the CUDA back end. It names no CUDA type, and a build without the toolkit has it too.

#include <array>
#include <memory>

#include "device/device.hpp"

namespace dspmv {
class Comm;
class Transport;
}  // namespace dspmv

namespace dspmv::cuda {

using Uuid = std::array<char, 16>;

struct Gpu {
  int ordinal = 0;
  Uuid uuid{};
};

/// The visible GPU whose turn it is. Throws, with the cause, if there is none.
Gpu find_gpu(Count turn);

/// `sharers` ranks divide the memory of this GPU between them.
std::unique_ptr<Device> open_device(const Gpu& gpu, Count sharers);

extern const bool has_nccl;

/// Collective. `device` came from `open_device`.
std::unique_ptr<Transport> make_nccl_transport(const Comm& comm, Device& device);

}  // namespace dspmv::cuda
