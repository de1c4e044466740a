#pragma once

#include <cstdint>

#include "core/bits.hpp"
#include "core/random.hpp"

namespace dspmv {

/// A key for hashes. Equal values have the same, even where one has -0 for 0. Different real values never do, and
/// different complex ones by a chance of 2^-64.
DSPMV_PORTABLE inline std::uint64_t hash_key(double value) {
  return bits_of(value + 0.0);
}

DSPMV_PORTABLE inline std::uint64_t hash_key(Complex<double> value) {
  return Random(hash_key(value.re)).at(hash_key(value.im)).bits();
}

}  // namespace dspmv
