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
  int capability = 0;  ///< As in sm_90.
  Count bytes = 0;
  Uuid uuid{};
  bool is_slice = false;  ///< Of MIG.
};

/// Those that this rank sees and can use. Throws, with the cause, if there is none.
std::vector<Gpu> find_gpus();

/// From any thread. Starts the driver, and a context if there is one GPU. Any fault will show when it is opened.
void warm_up() noexcept;

/// Makes it the current one, and returns its name. Throws, with the cure, if this build has no code for it.
std::string open_gpu(const Gpu& gpu);

/// This rank's choices will count on `capacity` bytes of it.
std::unique_ptr<Device> open_device(const Gpu& gpu, Count capacity);

/// Collective, for ranks that have opened one GPU. Memory on it that all of them can use, or null on all if the system
/// does not allow that.
std::shared_ptr<std::byte> share_memory(const Comm& comm, Count bytes);

/// Of the driver and the libraries, by their names. One that has not been loaded gives that of its headers.
std::map<std::string, std::string> versions();

/// Empty in a build without it.
std::string nccl_version();

/// Collective. `device` came from `open_device`. Unless a trial exchange ends well within `patience` seconds, all ranks
/// throw a SharedError that gives the cure. NCCL may then still hold a GPU.
std::unique_ptr<Transport> make_nccl_transport(const Comm& comm, Device& device, double patience);

}  // namespace dspmv::cuda
