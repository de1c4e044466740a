#pragma once

// Long sums in a fixed order: each thread block adds up a chunk, and a warp of a later kernel adds up the chunks.

#include "device/cuda/launch.cuh"
#include "device/scalar_program.hpp"

namespace dspmv::cuda {

/// How many blocks share a sum over `rows`, if `groups` such sums run side by side. It depends on the sizes alone.
inline Count chunks_for(Count rows, Count groups = 1) {
  constexpr Count least_rows = Count{8} * default_block;
  return std::max<Count>(1, std::min(ceil_div(rows, least_rows), most_partial_sums / groups));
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
      sums[i] = (keeps_upper ? sums[i + half] : sums[i]) + __shfl_xor_sync(whole_warp, given, half);
    }
  }
#pragma unroll
  for (int distance = size; distance < warp_size; distance *= 2) {
    sums[0] += __shfl_xor_sync(whole_warp, sums[0], distance);
  }
  if (lane_index() < size) parts[threadIdx.x / warp_size][lane_index()] = sums[0];
  __syncthreads();
  Sum sum = 0;
  if (threadIdx.x >= size) return sum;
  for (const auto& part : parts) sum += part[threadIdx.x];
  return sum;
}

/// Every lane of a warp gets the sum of the chunks' parts, which lie `stride` apart.
template <typename Sum>
__device__ Sum sum_of_chunks(const Sum* parts, Count chunks, Count stride) {
  Sum sum = 0;
#pragma unroll 8
  for (Count chunk = lane_index(); chunk < chunks; chunk += warp_size) sum += parts[chunk * stride];
  return warp_sum(sum);
}

}  // namespace dspmv::cuda
