#pragma once

// Long sums in a fixed order: each thread block adds up a chunk, and then a warp adds up the chunks.

#include "device/cuda/launch.cuh"
#include "device/scalar_program.hpp"

namespace dspmv::cuda {

/// How many blocks share a sum over `rows`, if `groups` such sums run side by side. It depends on the sizes alone.
inline Count chunks_for(Count rows, Count rows_per_thread, Count groups = 1) {
  return std::max<Count>(1, std::min(ceil_div(rows, rows_per_thread * default_block), most_partial_sums / groups));
}

/// sum += a b. A complex product that was formed first would take six instructions, where this takes four.
template <WideScalar Sum>
__device__ void add_product(Sum& sum, Sum a, Sum b) {
  if constexpr (is_complex<Sum>) {
    sum = {fma(-a.im, b.im, fma(a.re, b.re, sum.re)), fma(a.im, b.re, fma(a.re, b.im, sum.im))};
  } else {
    sum += a * b;
  }
}

/// use(i, load(i)) for i = first, first + step and so on below `end`. A batch of loads is under way at once, even in
/// the last round, because a short kernel takes as long as its chain of waits for memory.
template <int batch>
__device__ void load_in_batches(Count first, Count step, Count end, const auto& load, const auto& use) {
  for (; first < end; first += batch * step) {
    decltype(load(first)) loaded[batch]{};
#pragma unroll
    for (int k = 0; k < batch; ++k) {
      if (first + k * step < end) loaded[k] = load(first + k * step);
    }
#pragma unroll
    for (int k = 0; k < batch; ++k) {
      if (first + k * step < end) use(first + k * step, loaded[k]);
    }
  }
}

/// Adds the threads' `sums` over the block. Thread i gets the i-th, and threads past the last get 0.
template <typename Sum, int size>
__device__ Sum block_sums(Sum (&sums)[size]) {
  static_assert(warp_size % size == 0);
  __shared__ Sum parts[default_block / warp_size][size];
  // Lanes trade halves of their sums until each is left with one, which takes far fewer shuffles than a sum at a time.
#pragma unroll
  for (int half = size / 2; half > 0; half /= 2) {
    const bool keeps_upper = (lane_index() & half) != 0;
#pragma unroll
    for (int i = 0; i < half; ++i) {
      const Sum given = keeps_upper ? sums[i] : sums[i + half];
      sums[i] = (keeps_upper ? sums[i + half] : sums[i]) + shuffle_xor(given, half);
    }
  }
#pragma unroll
  for (int distance = size; distance < warp_size; distance *= 2) {
    sums[0] += shuffle_xor(sums[0], distance);
  }
  if (lane_index() < size) parts[threadIdx.x / warp_size][lane_index()] = sums[0];
  __syncthreads();
  Sum sum = 0;
  if (threadIdx.x >= size) return sum;
  for (const auto& part : parts) sum += part[threadIdx.x];
  return sum;
}

/// Every lane of a warp gets the sum of the chunks' parts, which lie `stride` apart. They come from L2, so other
/// blocks of the same kernel may have written them.
template <int batch = 16, Scalar T>
__device__ Accumulator<T> sum_of_chunks(const T* parts, Count chunks, Count stride) {
  Accumulator<T> sum = 0;
  load_in_batches<batch>(
      lane_index(), warp_size, chunks, [&](Count chunk) { return load_from_l2(parts + chunk * stride); },
      [&](Count /*chunk*/, T part) { sum += part; });
  return warp_sum(sum);
}

}  // namespace dspmv::cuda
