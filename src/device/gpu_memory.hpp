#pragma once

// How much of a card a rank may fill. It follows from the card and the ranks, never from what is free, so that reruns
// choose alike, and so that NCCL finds room for connections that it makes only after a solver has taken its basis.

#include <algorithm>

#include "core/types.hpp"

namespace dspmv {

/// Each rank's context and kernels.
inline constexpr Count cuda_reserve_bytes = Count{1} << 30U;

/// The same for OpenCL, whose driver also keeps the private memory of as many work-items as the device can run.
constexpr Count opencl_reserve_bytes(Count device_bytes) {
  return (Count{1} << 29U) + (device_bytes / 32);
}

/// For a rank that has others to talk to. `capability` is as in sm_90.
constexpr Count nccl_reserve_bytes(int capability, Count ranks_on_host) {
  constexpr Count shared_bytes = Count{1} << 30U;    // rings, trees, multicast, and the buffers of the network
  constexpr Count channel_bytes = Count{16} << 20U;  // NCCL takes up to 14 MiB for the two directions
  // An NVSwitch gives each pair of cards 32 channels. These cards have four links at most, which make 8.
  const bool lacks_nvswitch = (capability > 80 && capability < 90) || capability / 10 == 12;
  return shared_bytes + ((ranks_on_host - 1) * (lacks_nvswitch ? 8 : 32) * channel_bytes);
}

/// Where ranks that are all on one card leave their halos.
constexpr Count shared_halo_bytes(Count card_bytes) {
  constexpr Count page = Count{1} << 21U;
  return card_bytes / 64 / page * page;
}

/// Of each of the `sharers` ranks on a card.
constexpr Count gpu_capacity(Count card_bytes, Count sharers, Count reserve_bytes) {
  const Count share = card_bytes / sharers;
  return std::max(share / 2, share - reserve_bytes);
}

}  // namespace dspmv
