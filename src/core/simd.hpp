#pragma once

#include <cstdint>

namespace dspmv {

/// The vector instructions of a processor. Each includes those before it.
enum class Simd : std::uint8_t { none, avx2, avx512 };

/// The widest that this processor has.
inline Simd best_simd() {
#ifdef __x86_64__
  // NOLINTBEGIN(readability-implicit-bool-conversion): GCC gives an int and Clang a bool
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return Simd::none;
  const bool has_avx512 =
      __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl");
  // NOLINTEND(readability-implicit-bool-conversion)
  return has_avx512 ? Simd::avx512 : Simd::avx2;
#else
  return Simd::none;
#endif
}

}  // namespace dspmv
