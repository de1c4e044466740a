#pragma once

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/comm.hpp"
#include "device/buffer.hpp"
#include "device/transport.hpp"

namespace dspmv {

class ScalarQueue;

constexpr std::string_view name_of(Backend backend) {
  constexpr std::array names{"auto", "cuda", "cpu", "opencl"};
  return names.at(static_cast<std::size_t>(backend));
}

/// What a rank asks for.
struct DeviceRequest {
  Backend backend = Backend::automatic;
  Link link = Link::automatic;
  std::optional<int> gpu{};  ///< As CUDA numbers them.
  std::string device{};      ///< A part of the name of OpenCL devices.

  /// Whether it fails where there is only a CPU.
  [[nodiscard]] bool is_demanding() const {
    return backend == Backend::cuda || backend == Backend::opencl || link == Link::nccl || gpu || !device.empty();
  }
};

/// What the ranks compute with.
struct Context {
  Comm comm;
  Backend backend = Backend::cpu;
  std::unique_ptr<Device> device{};
  std::unique_ptr<Transport> transport{};
  Count gpus = 0;                                  ///< Distinct ones, or OpenCL devices, over all ranks.
  std::vector<std::string> notes{};                ///< Why an automatic choice fell back, and which GPUs go unused.
  std::optional<int> gpu{};                        ///< This rank's, as CUDA numbers them.
  std::string uuid{};                              ///< Of its device, if that has one.
  std::string opencl_version{};                    ///< Of its platform and its driver.
  mutable std::shared_ptr<ScalarQueue> scalars{};  ///< See ScalarQueue::of.

  /// Waits for all the work that this rank has queued.
  void synchronize() const {
    transport->drain();
    device->synchronize();
  }

  /// A copy on the host of what that work leaves in `view`.
  template <typename T>
  [[nodiscard]] std::vector<std::remove_const_t<T>> fetch(View<T> view) const {
    transport->drain();
    return download(*device, view);
  }
};

/// The seconds that NCCL gets to connect the ranks and pass a trial.
inline constexpr double default_nccl_patience = 150;

/// Does ahead of `open_context` what takes longest in it. Any thread may call it.
void warm_up(const DeviceRequest& request) noexcept;

/// Collective. All ranks get the same back end and transport. One that is asked for by name never falls back, and
/// nor does a rank that names its device.
Context open_context(const Comm& comm, const DeviceRequest& request, double nccl_patience = default_nccl_patience);

/// Collective. Gives a context on GPUs the NCCL transport. If that fails its trial, and `link` is automatic, the
/// context gets MPI and a note. If NCCL does not let go of a GPU, the context loses its device, and all ranks throw.
void connect_gpus(Context& context, Link link, double nccl_patience);

/// Of the libraries that its back end and its transport use, by their names.
std::map<std::string, std::string> library_versions(const Context& context);

/// The same for those that this build was made with, for which no device is opened.
std::map<std::string, std::string> linked_library_versions();

}  // namespace dspmv
