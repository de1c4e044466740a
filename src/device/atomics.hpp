#pragma once

// For steps of an executor that run side by side on any back end. They order nothing else.

#include <atomic>

#include "core/portable.hpp"
#include "core/types.hpp"

namespace dspmv {

DSPMV_PORTABLE inline Count load_atomically(Count* place) {
#ifdef __CUDA_ARCH__
  return __ldcg(place);
#else
  return std::atomic_ref(*place).load(std::memory_order_relaxed);
#endif
}

/// Stores `desired` if the place holds `expected`. Returns what it held.
DSPMV_PORTABLE inline Count compare_and_swap(Count* place, Count expected, Count desired) {
#ifdef __CUDA_ARCH__
  return static_cast<Count>(atomicCAS(reinterpret_cast<unsigned long long*>(place), expected, desired));
#else
  std::atomic_ref(*place).compare_exchange_strong(expected, desired, std::memory_order_relaxed);
  return expected;
#endif
}

}  // namespace dspmv
