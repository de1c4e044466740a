#pragma once

// Fetches one register's lanes of a step from x and from the slice's table, in each instruction set. A lane that waits
// gets 0 and reads nothing beyond x, which compilers do not vectorise by themselves. `may_be_near` says that
// neighbouring lanes often have neighbouring columns.

#include <algorithm>
#include <bit>
#include <utility>

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include "device/sell/reader.hpp"

#define DSPMV_AVX2 gnu::target("avx2,fma")
#define DSPMV_AVX512 gnu::target("avx2,fma,avx512f,avx512bw,avx512vl")

namespace dspmv::cpu {

/// Fills a register with element(0), element(1) and so on.
template <typename Lanes>
void load_singly(Lanes& out, const auto& element) {
  [&]<std::size_t... i>(std::index_sequence<i...>) {
    out = Lanes{element(i)...};
  }(std::make_index_sequence<sizeof(out) / sizeof(out[0])>());
}

struct ScalarFetch {
  static constexpr int register_bytes = 16;  ///< As on every 64-bit processor.
  static constexpr bool has_gather = false;
  static constexpr bool has_permutation = false;

  template <typename Stored>
  static bool any_waits(const Stored* indices) {
    return std::count(indices, indices + sell::lanes, static_cast<Stored>(no_column)) > 0;
  }

  static unsigned lanes_with(const sell::Code* codes, sell::Code code) {
    unsigned found = 0;
    for (int lane = 0; lane < sell::lanes; ++lane) found |= (codes[lane] == code ? 1U : 0U) << lane;
    return found;
  }

  template <bool may_be_near, Scalar T>
  static void gather(View<const T> x, const LocalIndex* columns, auto& out) {
    load_singly(out, [&](Count i) { return columns[i] == no_column ? 0 : x.data[columns[i]]; });
  }

  template <Scalar T>
  static void run(const T* x, sell::Run run, int lane, auto& out) {
    load_singly(out, [&](Count i) { return ((run.mask >> (lane + i)) & 1U) != 0 ? x[run.base + lane + i] : 0; });
  }
};

#ifdef __x86_64__
// NOLINTBEGIN(portability-simd-intrinsics)

struct Avx2Fetch {
  static constexpr int register_bytes = sizeof(__m256);
  static constexpr bool has_gather = false;  ///< It is slow microcode on many processors.
  static constexpr bool has_permutation = true;

  template <typename Stored>
  [[DSPMV_AVX2]] static bool any_waits(const Stored* indices) {
    using Part [[gnu::vector_size(register_bytes), gnu::aligned(1), gnu::may_alias]] = Stored;
    __m256i found{};
    for (int i = 0; i < sell::lanes * size_of<Stored> / register_bytes; ++i) {
      found |= reinterpret_cast<__m256i>(reinterpret_cast<const Part*>(indices)[i] == static_cast<Stored>(no_column));
    }
    return _mm256_movemask_epi8(found) != 0;
  }

  [[DSPMV_AVX2]] static unsigned lanes_with(const sell::Code* codes, sell::Code code) {
    const __m256i all = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(codes));
    return _mm256_movemask_epi8(_mm256_cmpeq_epi8(all, _mm256_set1_epi8(static_cast<char>(code))));
  }

  /// A register's worth of elements, among which a permutation finds any in a fraction of the time of single loads.
  template <Scalar T>
  static constexpr int near = sizeof(__m256) / sizeof(T);

  template <int limit>
  [[DSPMV_AVX2]] static bool are_below(const sell::Code* codes) {
    static_assert(std::has_single_bit(unsigned{limit}));
    const __m256i all = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(codes));
    return _mm256_testz_si256(all, _mm256_set1_epi8(-limit)) != 0;
  }

  /// Only floats can be permuted across a register, so a double goes as two. The table's lower halves are put first.
  [[DSPMV_AVX2]] static void look_up_near(const double* table, const sell::Code* codes, auto& out) {
    const __m256 halves =
        _mm256_permutevar8x32_ps(_mm256_castpd_ps(_mm256_loadu_pd(table)), _mm256_setr_epi32(0, 2, 4, 6, 1, 3, 5, 7));
    const __m256i twice =
        _mm256_shuffle_epi8(_mm256_broadcastd_epi32(_mm_loadu_si32(codes)), _mm256_setr_epi32(0, 0, 1, 1, 2, 2, 3, 3));
    out = _mm256_castps_pd(_mm256_permutevar8x32_ps(halves, twice | _mm256_setr_epi32(0, 4, 0, 4, 0, 4, 0, 4)));
  }

  [[DSPMV_AVX2]] static void look_up_near(const float* table, const sell::Code* codes, auto& out) {
    out = _mm256_permutevar8x32_ps(_mm256_loadu_ps(table), _mm256_cvtepu8_epi32(_mm_loadu_si64(codes)));
  }

  // A lane that waits loads the first element and discards it, since a branch would often be mispredicted.
  template <bool may_be_near>
  [[DSPMV_AVX2]] static void gather(View<const double> x, const LocalIndex* columns, auto& out) {
    const __m128i places = _mm_loadu_si128(reinterpret_cast<const __m128i*>(columns));
    load_singly(out, [&](Count i) { return x.data[std::max(columns[i], 0)]; });
    out = _mm256_blendv_pd(out, _mm256_setzero_pd(), _mm256_castsi256_pd(_mm256_cvtepi32_epi64(places)));
  }

  template <bool may_be_near>
  [[DSPMV_AVX2]] static void gather(View<const float> x, const LocalIndex* columns, auto& out) {
    const __m256i places = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(columns));
    load_singly(out, [&](Count i) { return x.data[std::max(columns[i], 0)]; });
    out = _mm256_blendv_ps(out, _mm256_setzero_ps(), _mm256_castsi256_ps(places));
  }

  // A masked load looks at the sign of each element, so each lane's bit is shifted there. One shift does that for the
  // step's `last` register. Those before it need the same further shift in all their elements.
  [[DSPMV_AVX2]] static void run(const double* x, sell::Run run, int lane, auto& out) {
    const __m256i last = _mm256_sllv_epi64(_mm256_set1_epi64x(run.mask), _mm256_setr_epi64x(35, 34, 33, 32));
    out = _mm256_maskload_pd(x + run.base + lane, _mm256_slli_epi64(last, sell::lanes - near<double> - lane));
  }

  [[DSPMV_AVX2]] static void run(const float* x, sell::Run run, int lane, auto& out) {
    const __m256i last =
        _mm256_sllv_epi32(_mm256_set1_epi32(static_cast<int>(run.mask)), _mm256_setr_epi32(7, 6, 5, 4, 3, 2, 1, 0));
    out = _mm256_maskload_ps(x + run.base + lane, _mm256_slli_epi32(last, sell::lanes - near<float> - lane));
  }
};

struct Avx512Fetch : Avx2Fetch {
  static constexpr int register_bytes = sizeof(__m512);
  static constexpr bool has_gather = true;

  /// Two registers' worth of elements, among which a permutation finds any in a fraction of the time of a gather.
  template <Scalar T>
  static constexpr int near = 2 * sizeof(__m512) / sizeof(T);

  template <Scalar T>
  static bool starts_stretch(View<const T> x, LocalIndex column) {
    return column != no_column && column <= x.size - near<T>;
  }

  [[DSPMV_AVX512]] static __m512d pick(const double* from, __m256i places, __mmask8 mask = 0xff) {
    return _mm512_maskz_permutex2var_pd(mask, _mm512_loadu_pd(from), _mm512_maskz_cvtepu32_epi64(mask, places),
                                        _mm512_loadu_pd(from + 8));
  }

  [[DSPMV_AVX512]] static __m512 pick(const float* from, __m512i places, __mmask16 mask = 0xffff) {
    return _mm512_maskz_permutex2var_ps(mask, _mm512_loadu_ps(from), places, _mm512_loadu_ps(from + 16));
  }

  [[DSPMV_AVX512]] static void look_up_near(const double* table, const sell::Code* codes, auto& out) {
    out = pick(table, _mm256_cvtepu8_epi32(_mm_loadu_si64(codes)));
  }

  [[DSPMV_AVX512]] static void look_up_near(const float* table, const sell::Code* codes, auto& out) {
    out = pick(table, _mm512_maskz_cvtepu8_epi32(0xffff, _mm_loadu_epi8(codes)));
  }

  template <bool may_be_near>
  [[DSPMV_AVX512]] static void gather(View<const double> x, const LocalIndex* columns, auto& out) {
    const LocalIndex first = columns[0];
    const __m256i places = _mm256_loadu_epi32(columns);
    const __mmask8 mask = _mm256_cmpge_epi32_mask(places, _mm256_setzero_si256());
    const __m256i distances = _mm256_sub_epi32(places, _mm256_set1_epi32(first));
    if (may_be_near && starts_stretch(x, first) &&
        _mm256_mask_cmpge_epu32_mask(mask, distances, _mm256_set1_epi32(near<double>)) == 0) {
      out = pick(x.data + first, distances, mask);
    } else {
      out = _mm512_mask_i32gather_pd(_mm512_setzero_pd(), mask, places, x.data, sizeof(double));
    }
  }

  template <bool may_be_near>
  [[DSPMV_AVX512]] static void gather(View<const float> x, const LocalIndex* columns, auto& out) {
    const LocalIndex first = columns[0];
    const __m512i places = _mm512_loadu_epi32(columns);
    const __mmask16 mask = _mm512_cmpge_epi32_mask(places, _mm512_setzero_si512());
    const __m512i distances = _mm512_sub_epi32(places, _mm512_set1_epi32(first));
    if (may_be_near && starts_stretch(x, first) &&
        _mm512_mask_cmpge_epu32_mask(mask, distances, _mm512_set1_epi32(near<float>)) == 0) {
      out = pick(x.data + first, distances, mask);
    } else {
      out = _mm512_mask_i32gather_ps(_mm512_setzero_ps(), mask, places, x.data, sizeof(float));
    }
  }

  [[DSPMV_AVX512]] static void run(const double* x, sell::Run run, int lane, auto& out) {
    out = _mm512_maskz_loadu_pd(static_cast<__mmask8>(run.mask >> lane), x + run.base + lane);
  }

  [[DSPMV_AVX512]] static void run(const float* x, sell::Run run, int lane, auto& out) {
    out = _mm512_maskz_loadu_ps(static_cast<__mmask16>(run.mask >> lane), x + run.base + lane);
  }
};

// NOLINTEND(portability-simd-intrinsics)
#endif

}  // namespace dspmv::cpu
