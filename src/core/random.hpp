#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>

#include "core/splitmix.hpp"
#include "core/types.hpp"

namespace dspmv {

/// SplitMix64 streams that are addressed by keys, so that any rank can draw any row's numbers without the others.
class Random {
 public:
  DSPMV_PORTABLE explicit Random(std::uint64_t seed) : state_(splitmix(seed)) {}

  /// An independent stream for each key.
  [[nodiscard]] DSPMV_PORTABLE Random at(std::uint64_t key) const { return Random(seed_for_key(state_, key)); }

  DSPMV_PORTABLE std::uint64_t bits() {
    const std::uint64_t drawn = splitmix(state_);
    state_ += splitmix_increment;
    return drawn;
  }

  /// In [0, 1).
  DSPMV_PORTABLE double uniform() { return fraction_from(bits()); }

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

  [[nodiscard]] std::uint64_t state() const { return state_; }
  void list_fields(auto& visit) { visit(state_); }

 private:
  std::uint64_t state_;
};

/// Keeps the uses of one seed apart.
enum class Purpose : std::uint8_t { pattern, values, shuffle, vector, sample, probe, start };

inline Random random_for(Purpose purpose, std::uint64_t seed) {
  return Random(seed).at(static_cast<std::uint64_t>(purpose));
}

}  // namespace dspmv
