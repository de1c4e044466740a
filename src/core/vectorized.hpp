#pragma once

#include "core/simd.hpp"

namespace dspmv {

/// How many entries ahead a loop asks for what lies at their columns. Its own work keeps the processor from looking
/// that far.
inline constexpr int lookahead = 32;

/// Into the second level of the cache, which has room for more requests than the first.
[[gnu::always_inline]] inline void prefetch(const void* address) {
  __builtin_prefetch(address, 0, 2);
}

#ifdef __x86_64__
template <typename Work>
[[gnu::target("avx2,fma"), gnu::flatten]] auto with_avx2(const Work& work) {
  return work();
}

/// Whether std::fma is one instruction in `vectorized` work.
inline bool has_fast_fma() {
  return best_simd() != Simd::none;
}

/// Runs `work`, compiled for the vector instructions that this processor has. The results have the same bits.
auto vectorized(const auto& work) {
  return has_fast_fma() ? with_avx2(work) : work();
}
#else
inline bool has_fast_fma() {
  return true;
}
auto vectorized(const auto& work) {
  return work();
}
#endif

}  // namespace dspmv
