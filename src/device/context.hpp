#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "core/comm.hpp"
#include "device/buffer.hpp"
#include "device/transport.hpp"

namespace dspmv {

enum class Backend : std::uint8_t { automatic, cuda, cpu };
enum class Link : std::uint8_t { automatic, nccl, mpi };

/// What the ranks compute with.
struct Context {
  Comm comm;
  Backend backend = Backend::cpu;
  std::unique_ptr<Device> device{};
  std::unique_ptr<Transport> transport{};
  Count gpus = 0;                    ///< Distinct ones, over all ranks.
  std::vector<std::string> notes{};  ///< Why an automatic choice fell back.
  std::string uuid{};                ///< Of this rank's GPU.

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

/// Collective. All ranks get the same back end and transport. One that is asked for by name never falls back.
Context open_context(const Comm& comm, Backend backend, Link link, double nccl_patience = default_nccl_patience);

/// Collective. Gives a context on GPUs the NCCL transport. If that fails its trial, and `link` is automatic, the
/// context gets MPI and a note.
void connect_gpus(Context& context, Link link, double nccl_patience);

/// Of the libraries that the back end and the transport use, by their names.
std::map<std::string, std::string> library_versions(const Context& context);

}  // namespace dspmv
