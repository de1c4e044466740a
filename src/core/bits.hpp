#pragma once

// What <bit> does, for code that kernels share.

#include <bit>
#include <cstring>
#include <type_traits>

#include "core/portable.hpp"
#include "core/types.hpp"

namespace dspmv {

template <RealScalar T>
DSPMV_PORTABLE auto bits_of(T value) {
  std::conditional_t<is_single_precision<T>, std::uint32_t, std::uint64_t> bits = 0;
  memcpy(&bits, &value, sizeof(T));
  return bits;
}

DSPMV_PORTABLE inline double double_from_bits(std::uint64_t bits) {
  double value = 0;
  memcpy(&value, &bits, sizeof(value));
  return value;
}

/// Unlike ==, it tells -0 from 0.
template <Scalar T>
DSPMV_PORTABLE bool have_same_bits(T a, T b) {
  return bits_of(real_part(a)) == bits_of(real_part(b)) && bits_of(imaginary_part(a)) == bits_of(imaginary_part(b));
}

DSPMV_PORTABLE inline int count_ones(unsigned bits) {
#ifdef __CUDA_ARCH__
  return __popc(bits);
#else
  return std::popcount(bits);
#endif
}

/// The place of the lowest bit that is set.
DSPMV_PORTABLE inline int lowest_one(unsigned bits) {
#ifdef __CUDA_ARCH__
  return __ffs(static_cast<int>(bits)) - 1;
#else
  return std::countr_zero(bits);
#endif
}

}  // namespace dspmv
