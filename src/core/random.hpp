#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>

#include "core/portable.hpp"
#include "core/types.hpp"

namespace dspmv {

/// SplitMix64 streams that are addressed by keys, so that any rank can draw any row's numbers without the others.
class Random {
 public:
  DSPMV_PORTABLE explicit Random(std::uint64_t seed) : state_(mix(seed + increment)) {}

  /// An independent stream for each key.
  [[nodiscard]] DSPMV_PORTABLE Random at(std::uint64_t key) const { return Random(state_ + (key * key_spacing)); }

  DSPMV_PORTABLE std::uint64_t bits() { return mix(state_ += increment); }

  /// In [0, 1).
  DSPMV_PORTABLE double uniform() { return static_cast<double>(bits() >> 12U) * 0x1p-52; }

  /// In [-1, 1).
  DSPMV_PORTABLE double signed_uniform() { return (2 * uniform()) - 1; }

  /// In [0.5, 1.5), as every "random" matrix and vector is.
  double value() { return 0.5 + uniform(); }

  /// In [0, n).
  Index below(Index n) { return static_cast<Index>(bits() % static_cast<std::uint64_t>(n)); }

  double normal() {
    const double radius = std::sqrt(-2 * std::log(1 - uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }

  void list_fields(auto& visit) { visit(state_); }

 private:
  static constexpr std::uint64_t increment = 0x9e3779b97f4a7c15;
  static constexpr std::uint64_t key_spacing = 0xd1342543de82ef95;

  DSPMV_PORTABLE static std::uint64_t mix(std::uint64_t z) {
    z = (z ^ (z >> 30U)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27U)) * 0x94d049bb133111eb;
    return z ^ (z >> 31U);
  }

  std::uint64_t state_;
};

/// Keeps the uses of one seed apart.
enum class Purpose : std::uint8_t { pattern, values, shuffle, vector, sample, probe, start };

inline Random random_for(Purpose purpose, std::uint64_t seed) {
  return Random(seed).at(static_cast<std::uint64_t>(purpose));
}

}  // namespace dspmv
