#pragma once

#include <cstdint>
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

/// Collective. All ranks get the same back end and transport. One that is asked for by name never falls back.
Context open_context(const Comm& comm, Backend backend, Link link);

}  // namespace dspmv
