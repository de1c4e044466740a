#pragma once

#include <cstdint>

namespace dspmv::cpu {

/// The vector instructions that a product uses. Each includes those before it.
enum class Simd : std::uint8_t { none, avx2, avx512 };

/// The widest that this processor has.
inline Simd best_simd() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") == 0 || __builtin_cpu_supports("fma") == 0) return Simd::none;
  const bool has_avx512 = __builtin_cpu_supports("avx512f") != 0 && __builtin_cpu_supports("avx512bw") != 0 &&
                          __builtin_cpu_supports("avx512vl") != 0;
  return has_avx512 ? Simd::avx512 : Simd::avx2;
#else
  return Simd::none;
#endif
}

}  // namespace dspmv::cpu
