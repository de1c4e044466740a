#pragma once

// Division by a power of two, so that no square that matters leaves the range of the precision.

#include <cmath>
#include <limits>

#include "core/types.hpp"

namespace dspmv {

/// Of the power of two that brings this magnitude near 1. It stays in range for infinity, so that nothing scales to 0.
inline int exponent_for(double largest) {
  using Limits = std::numeric_limits<double>;
  return largest == 0 ? 0 : std::clamp(std::ilogb(largest), Limits::min_exponent, Limits::max_exponent - 1);
}

template <RealScalar T>
inline constexpr T least_magnitude = std::numeric_limits<T>::denorm_min();

/// A row that vanished would pass for an empty one, of which a solver has no doubts.
template <Scalar T>
DSPMV_PORTABLE T scaled_keeping_nonzero(T value, double factor) {
  const auto scaled = static_cast<T>(value * factor);
  if (scaled != 0 || value == 0) return scaled;
  return map_parts(value,
                   [](Real<T> part) { return part == 0 ? part : std::copysign(least_magnitude<Real<T>>, part); });
}

}  // namespace dspmv
