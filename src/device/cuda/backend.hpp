#pragma once

// The way into the CUDA back end. It names no CUDA type, and a build without the toolkit has it too.

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "device/device.hpp"
#include "device/gpu_binding.hpp"

namespace dspmv {
class Comm;
class Transport;
}  // namespace dspmv

namespace dspmv::cuda {

struct Gpu {
  int ordinal = 0;
  Uuid uuid{};
};

/// Those that this rank sees and can use. Throws, with the cause, if there is none.
std::vector<Gpu> find_gpus();

/// `sharers` ranks divide the memory of this GPU between them.
std::unique_ptr<Device> open_device(const Gpu& gpu, Count sharers);

/// Of the driver and the libraries in use, by their names.
std::map<std::string, std::string> versions();

/// Empty in a build without it.
std::string nccl_version();

/// Collective. `device` came from `open_device`. Unless a trial exchange ends well within `patience` seconds, all ranks
/// throw a SharedError that gives the cure, and can go on without NCCL.
std::unique_ptr<Transport> make_nccl_transport(const Comm& comm, Device& device, double patience);

}  // namespace dspmv::cuda
