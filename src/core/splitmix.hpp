#pragma once

// SplitMix64, as functions of a stream's state.

#include <cstdint>

#include "core/portable.hpp"

namespace dspmv {

/// Leads from the state of a stream to the next.
inline constexpr std::uint64_t splitmix_increment = 0x9e3779b97f4a7c15;

/// The bits that a stream draws in this state. Those of a seed are the first state of its stream.
DSPMV_PORTABLE inline std::uint64_t splitmix(std::uint64_t state) {
  std::uint64_t z = state + splitmix_increment;
  z = (z ^ (z >> 30U)) * 0xbf58476d1ce4e5b9;
  z = (z ^ (z >> 27U)) * 0x94d049bb133111eb;
  return z ^ (z >> 31U);
}

/// The seed of an independent stream for each key.
DSPMV_PORTABLE inline std::uint64_t seed_for_key(std::uint64_t state, std::uint64_t key) {
  return state + (key * 0xd1342543de82ef95);
}

/// Of two words, in which their order counts. It may be the first word of another pair.
DSPMV_PORTABLE inline std::uint64_t hash_pair(std::uint64_t first, std::uint64_t second) {
  return splitmix(splitmix(seed_for_key(splitmix(first), second)));
}

/// In [0, 1).
DSPMV_PORTABLE inline double fraction_from(std::uint64_t bits) {
  return static_cast<double>(bits >> 12U) * 0x1p-52;
}

}  // namespace dspmv
