#pragma once

#include <cmath>
#include <cstdint>

namespace dspmv {

enum class Which : std::uint8_t { largest, smallest, magnitude };

/// The host's work at each restart grows with the cube of their number.
inline constexpr int most_values = 4096;

/// How much a value is wanted: the list holds those of the highest level.
inline double level_of(double value, Which which) {
  if (which == Which::magnitude) return std::abs(value);
  return which == Which::smallest ? -value : value;
}

}  // namespace dspmv
