#pragma once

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

/// What the ranks compute with.
struct Context {
  Comm comm;
  Backend backend = Backend::cpu;
  std::unique_ptr<Device> device{};
  std::unique_ptr<Transport> transport{};
  Count gpus = 0;                                  ///< Distinct ones, over all ranks.
  std::vector<std::string> notes{};                ///< Why an automatic choice fell back, and which GPUs go unused.
  std::optional<int> gpu{};                        ///< This rank's, as CUDA numbers them.
  std::string uuid{};                              ///< Of that GPU.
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
void warm_up(Backend backend) noexcept;

/// Collective. All ranks get the same back end and transport. One that is asked for by name never falls back, and
/// nor does a rank that names its `gpu`.
Context open_context(const Comm& comm, Backend backend, Link link, double nccl_patience = default_nccl_patience,
                     std::optional<int> gpu = std::nullopt);

/// Collective. Gives a context on GPUs the NCCL transport. If that fails its trial, and `link` is automatic, the
/// context gets MPI and a note. If NCCL does not let go of a GPU, the context loses its device, and all ranks throw.
void connect_gpus(Context& context, Link link, double nccl_patience);

/// Of the libraries that a back end and its transports use, by their names.
std::map<std::string, std::string> library_versions(Backend backend);

}  // namespace dspmv
