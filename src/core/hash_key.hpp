#pragma once

#include <cstdint>

#include "core/bits.hpp"
#include "core/splitmix.hpp"

namespace dspmv {

/// A key for hashes. Equal values have the same, even where one has -0 for 0. Different real values never do, and
/// different complex ones by a chance of 2^-64.
template <WideScalar V>
DSPMV_PORTABLE std::uint64_t hash_key(V value) {
  const std::uint64_t real = bits_of(real_part(value) + 0.0);
  return is_complex<V> ? hash_pair(real, bits_of(imaginary_part(value) + 0.0)) : real;
}

}  // namespace dspmv
