#pragma once

// Fetches a step's elements of x and of its table, in each instruction set. A lane that waits gets 0 and reads
// nothing beyond x, which compilers do not vectorise by themselves. `may_be_near` says that neighbouring lanes often
// have neighbouring columns.

#include <array>

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include "device/sell/layout.hpp"

#define DSPMV_AVX2 gnu::target("avx2,fma")
#define DSPMV_AVX512 gnu::target("avx2,fma,avx512f,avx512bw,avx512vl")

namespace dspmv::cpu {

template <typename V>
using Lanewise = std::array<V, sell::lanes>;

struct ScalarFetch {
  static constexpr int register_bytes = 16;  ///< As on every 64-bit processor.

  template <bool may_be_near, Scalar T>
  static void gather(View<const T> x, const Lanewise<LocalIndex>& columns, Lanewise<T>& out) {
    for (int lane = 0; lane < sell::lanes; ++lane) out[lane] = columns[lane] == no_column ? 0 : x.data[columns[lane]];
  }

  template <Scalar T>
  static void run(const T* x, sell::Run run, Lanewise<T>& out) {
    for (int lane = 0; lane < sell::lanes; ++lane) out[lane] = ((run.mask >> lane) & 1U) != 0 ? x[run.base + lane] : 0;
  }

  template <Scalar T>
  static void look_up(const T* table, const sell::Code* codes, Lanewise<T>& out) {
    for (int lane = 0; lane < sell::lanes; ++lane) out[lane] = table[codes[lane]];
  }
};

#ifdef __x86_64__
// NOLINTBEGIN(portability-simd-intrinsics)

template <Scalar T>
bool starts_stretch(View<const T> x, LocalIndex column, int length) {
  return column != no_column && column <= x.size - length;
}

struct Avx2Fetch {
  static constexpr int register_bytes = sizeof(__m256);

  /// A register's worth of elements, among which a permutation finds any in a fraction of the time of a gather.
  template <Scalar T>
  static constexpr int near = sizeof(__m256) / sizeof(T);

  /// Only floats can be permuted across a register, so a double goes as two.
  [[DSPMV_AVX2]] static __m256d pick(const double* from, __m256i places) {
    const __m256i twice = _mm256_shuffle_epi32(_mm256_add_epi32(places, places), _MM_SHUFFLE(2, 2, 0, 0));
    const __m256i halves = _mm256_or_si256(twice, _mm256_set_epi32(1, 0, 1, 0, 1, 0, 1, 0));
    return _mm256_castps_pd(_mm256_permutevar8x32_ps(_mm256_castpd_ps(_mm256_loadu_pd(from)), halves));
  }

  [[DSPMV_AVX2]] static __m256 pick(const float* from, __m256i places) {
    return _mm256_permutevar8x32_ps(_mm256_loadu_ps(from), places);
  }

  template <Scalar T>
  [[DSPMV_AVX2]] static void look_up(const T* table, const sell::Code* codes, Lanewise<T>& out) {
    static_assert(near<T> * sizeof(T) <= sell::record_margin);
    const __m256i all = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(codes));
    if (_mm256_testz_si256(all, _mm256_set1_epi8(-near<T>)) == 0) return ScalarFetch::look_up(table, codes, out);
    for (int lane = 0; lane < sell::lanes; lane += near<T>) {
      if constexpr (std::same_as<T, double>) {
        _mm256_storeu_pd(&out[lane], pick(table, _mm256_cvtepu8_epi64(_mm_loadu_si32(codes + lane))));
      } else {
        _mm256_storeu_ps(&out[lane], pick(table, _mm256_cvtepu8_epi32(_mm_loadu_si64(codes + lane))));
      }
    }
  }

  /// Columns that are far apart are loaded singly, since AVX2's gather is slow microcode on many processors.
  template <bool may_be_near, Scalar T>
  static void gather(View<const T> x, const Lanewise<LocalIndex>& columns, Lanewise<T>& out) {
    may_be_near ? gather_near(x, columns, out) : ScalarFetch::gather<false>(x, columns, out);
  }

  [[DSPMV_AVX2]] static void gather_near(View<const double> x, const Lanewise<LocalIndex>& columns,
                                         Lanewise<double>& out) {
    for (int lane = 0; lane < sell::lanes; lane += 4) {
      const __m128i places = _mm_loadu_si128(reinterpret_cast<const __m128i*>(&columns[lane]));
      const __m128i distances = _mm_sub_epi32(places, _mm_shuffle_epi32(places, 0));
      if (starts_stretch(x, columns[lane], near<double>) &&
          _mm_testz_si128(distances, _mm_set1_epi32(-near<double>)) != 0) {
        _mm256_storeu_pd(&out[lane], pick(x.data + columns[lane], _mm256_cvtepu32_epi64(distances)));
      } else {
        const __m256d mask = _mm256_castsi256_pd(_mm256_cvtepi32_epi64(~places));
        _mm256_storeu_pd(&out[lane],
                         _mm256_mask_i32gather_pd(_mm256_setzero_pd(), x.data, places, mask, sizeof(double)));
      }
    }
  }

  [[DSPMV_AVX2]] static void gather_near(View<const float> x, const Lanewise<LocalIndex>& columns,
                                         Lanewise<float>& out) {
    for (int lane = 0; lane < sell::lanes; lane += 8) {
      const __m256i places = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(&columns[lane]));
      const __m256i distances = _mm256_sub_epi32(places, _mm256_set1_epi32(columns[lane]));
      if (starts_stretch(x, columns[lane], near<float>) &&
          _mm256_testz_si256(distances, _mm256_set1_epi32(-near<float>)) != 0) {
        _mm256_storeu_ps(&out[lane], pick(x.data + columns[lane], distances));
      } else {
        const __m256 mask = _mm256_castsi256_ps(~places);
        _mm256_storeu_ps(&out[lane],
                         _mm256_mask_i32gather_ps(_mm256_setzero_ps(), x.data, places, mask, sizeof(float)));
      }
    }
  }

  // A masked load looks at the sign of each element, so each lane's bit is shifted there.
  [[DSPMV_AVX2]] static void run(const double* x, sell::Run run, Lanewise<double>& out) {
    for (int lane = 0; lane < sell::lanes; lane += 4) {
      const __m256i mask = _mm256_sllv_epi64(_mm256_set1_epi64x(run.mask), _mm256_set_epi64x(60, 61, 62, 63) - lane);
      _mm256_storeu_pd(&out[lane], _mm256_maskload_pd(x + run.base + lane, mask));
    }
  }

  [[DSPMV_AVX2]] static void run(const float* x, sell::Run run, Lanewise<float>& out) {
    for (int lane = 0; lane < sell::lanes; lane += 8) {
      const __m256i shifts =
          _mm256_sub_epi32(_mm256_set_epi32(24, 25, 26, 27, 28, 29, 30, 31), _mm256_set1_epi32(lane));
      const __m256i mask = _mm256_sllv_epi32(_mm256_set1_epi32(static_cast<int>(run.mask)), shifts);
      _mm256_storeu_ps(&out[lane], _mm256_maskload_ps(x + run.base + lane, mask));
    }
  }
};

struct Avx512Fetch {
  static constexpr int register_bytes = sizeof(__m512);

  /// Two registers' worth of elements, among which a permutation finds any in a fraction of the time of a gather.
  template <Scalar T>
  static constexpr int near = 2 * sizeof(__m512) / sizeof(T);

  [[DSPMV_AVX512]] static __m512d pick(const double* from, __m256i places, __mmask8 mask = 0xff) {
    return _mm512_maskz_permutex2var_pd(mask, _mm512_loadu_pd(from), _mm512_maskz_cvtepu32_epi64(mask, places),
                                        _mm512_loadu_pd(from + 8));
  }

  [[DSPMV_AVX512]] static __m512 pick(const float* from, __m512i places, __mmask16 mask = 0xffff) {
    return _mm512_maskz_permutex2var_ps(mask, _mm512_loadu_ps(from), places, _mm512_loadu_ps(from + 16));
  }

  template <Scalar T>
  [[DSPMV_AVX512]] static void look_up(const T* table, const sell::Code* codes, Lanewise<T>& out) {
    static_assert(near<T> * sizeof(T) <= sell::record_margin);
    if (_mm256_cmpge_epu8_mask(_mm256_loadu_epi8(codes), _mm256_set1_epi8(near<T>)) != 0) {
      return ScalarFetch::look_up(table, codes, out);
    }
    for (int lane = 0; lane < sell::lanes; lane += near<T> / 2) {
      if constexpr (std::same_as<T, double>) {
        _mm512_storeu_pd(&out[lane], pick(table, _mm256_cvtepu8_epi32(_mm_loadu_si64(codes + lane))));
      } else {
        _mm512_storeu_ps(&out[lane], pick(table, _mm512_maskz_cvtepu8_epi32(0xffff, _mm_loadu_epi8(codes + lane))));
      }
    }
  }

  template <bool may_be_near>
  [[DSPMV_AVX512]] static void gather(View<const double> x, const Lanewise<LocalIndex>& columns,
                                      Lanewise<double>& out) {
    for (int lane = 0; lane < sell::lanes; lane += 8) {
      const __m256i places = _mm256_loadu_epi32(&columns[lane]);
      const __mmask8 mask = _mm256_cmpge_epi32_mask(places, _mm256_setzero_si256());
      const __m256i distances = _mm256_sub_epi32(places, _mm256_set1_epi32(columns[lane]));
      if (may_be_near && starts_stretch(x, columns[lane], near<double>) &&
          _mm256_mask_cmpge_epu32_mask(mask, distances, _mm256_set1_epi32(near<double>)) == 0) {
        _mm512_storeu_pd(&out[lane], pick(x.data + columns[lane], distances, mask));
      } else {
        _mm512_storeu_pd(&out[lane],
                         _mm512_mask_i32gather_pd(_mm512_setzero_pd(), mask, places, x.data, sizeof(double)));
      }
    }
  }

  template <bool may_be_near>
  [[DSPMV_AVX512]] static void gather(View<const float> x, const Lanewise<LocalIndex>& columns, Lanewise<float>& out) {
    for (int lane = 0; lane < sell::lanes; lane += 16) {
      const __m512i places = _mm512_loadu_epi32(&columns[lane]);
      const __mmask16 mask = _mm512_cmpge_epi32_mask(places, _mm512_setzero_si512());
      const __m512i distances = _mm512_sub_epi32(places, _mm512_set1_epi32(columns[lane]));
      if (may_be_near && starts_stretch(x, columns[lane], near<float>) &&
          _mm512_mask_cmpge_epu32_mask(mask, distances, _mm512_set1_epi32(near<float>)) == 0) {
        _mm512_storeu_ps(&out[lane], pick(x.data + columns[lane], distances, mask));
      } else {
        _mm512_storeu_ps(&out[lane],
                         _mm512_mask_i32gather_ps(_mm512_setzero_ps(), mask, places, x.data, sizeof(float)));
      }
    }
  }

  [[DSPMV_AVX512]] static void run(const double* x, sell::Run run, Lanewise<double>& out) {
    for (int lane = 0; lane < sell::lanes; lane += 8) {
      _mm512_storeu_pd(&out[lane], _mm512_maskz_loadu_pd(static_cast<__mmask8>(run.mask >> lane), x + run.base + lane));
    }
  }

  [[DSPMV_AVX512]] static void run(const float* x, sell::Run run, Lanewise<float>& out) {
    for (int lane = 0; lane < sell::lanes; lane += 16) {
      _mm512_storeu_ps(&out[lane],
                       _mm512_maskz_loadu_ps(static_cast<__mmask16>(run.mask >> lane), x + run.base + lane));
    }
  }
};

// NOLINTEND(portability-simd-intrinsics)
#endif

}  // namespace dspmv::cpu
