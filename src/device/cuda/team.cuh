#pragma once

// A warp or a whole block behind one interface, so that a kernel is written once for short rows and for long ones.

#include "device/cuda/launch.cuh"

namespace dspmv::cuda {

/// A sum over the threads before this one, and over all of them.
struct Prefix {
  int below;
  int total;
};

/// `size` threads that work on one item. All of them must call each member together.
template <int size>
class Team {
 public:
  static constexpr bool is_warp = size == warp_size;
  static constexpr int per_block = is_warp ? 4 : 1;
  static constexpr int block_size = size * per_block;

  /// Which of the grid's teams this is.
  __device__ static Count index() { return is_warp ? warp_index() : blockIdx.x; }
  __device__ static int rank() { return static_cast<int>(threadIdx.x % size); }

  __device__ static void sync() {
    if constexpr (is_warp) {
      __syncwarp();
    } else {
      __syncthreads();
    }
  }

  /// This team's part of the shared memory that `launch_teams` gave the block.
  template <typename Shared>
  __device__ static Shared& shared() {
    extern __shared__ int4 memory[];
    return reinterpret_cast<Shared*>(memory)[threadIdx.x / size];
  }

  __device__ static Prefix count(bool holds) {
    const unsigned votes = __ballot_sync(whole_warp, static_cast<int>(holds));
    return across_warps({__popc(votes & lanes_below()), __popc(votes)});
  }

  __device__ static Prefix sum(int value) {
    int through = value;
#pragma unroll
    for (int distance = 1; distance < warp_size; distance *= 2) {
      const int below = __shfl_up_sync(whole_warp, through, distance);
      if (lane_index() >= distance) through += below;
    }
    return across_warps({through - value, __shfl_sync(whole_warp, through, warp_size - 1)});
  }

  __device__ static int total(int value) { return across_warps({0, __reduce_add_sync(whole_warp, value)}).total; }

  /// Sets every byte of an array that is aligned to 16 bytes, and padded to a multiple of them.
  __device__ static void fill_bytes(void* array, int bytes, int byte) {
    const auto word = static_cast<int>(0x01010101U * byte);
    const int quads = (bytes + 15) / 16;
    for (int i = rank(); i < quads; i += size) static_cast<int4*>(array)[i] = {word, word, word, word};
  }

  /// A bitonic sort, after which thread t has the places from t * items on. `scratch` has room for all the keys.
  template <int items>
  __device__ static void sort(int (&keys)[items], int* scratch) {
#pragma unroll
    for (int run = 2; run <= items * size; run *= 2) {
      order_pairs(keys, run - 1, run / 2, scratch);  // mirrored, so that every run ascends
#pragma unroll
      for (int distance = run / 4; distance > 0; distance /= 2) order_pairs(keys, distance, distance, scratch);
    }
  }

 private:
  __device__ static Prefix across_warps(Prefix in_warp) {
    if constexpr (is_warp) {
      return in_warp;
    } else {
      __shared__ int totals[size / warp_size];
      const int warp = rank() / warp_size;
      if (lane_index() == 0) totals[warp] = in_warp.total;
      sync();
      const int total = lane_index() < size / warp_size ? totals[lane_index()] : 0;
      sync();
      return {in_warp.below + __reduce_add_sync(whole_warp, lane_index() < warp ? total : 0),
              __reduce_add_sync(whole_warp, total)};
    }
  }

  /// Of places i and i ^ flip, the one without the bit `upper` gets the smaller key.
  template <int items>
  __device__ __forceinline__ static void order_pairs(int (&keys)[items], int flip, int upper, int* scratch) {
    const int thread_flip = flip / items;
    if (thread_flip >= warp_size) {
      sync();
#pragma unroll
      for (int i = 0; i < items; ++i) scratch[i * size + rank()] = keys[i];
      sync();
    }
    int others[items];
#pragma unroll
    for (int i = 0; i < items; ++i) {
      const int other = i ^ (flip % items);
      if (thread_flip >= warp_size) {
        others[i] = scratch[other * size + (rank() ^ thread_flip)];
      } else {
        others[i] = thread_flip == 0 ? keys[other] : __shfl_xor_sync(whole_warp, keys[other], thread_flip);
      }
    }
#pragma unroll
    for (int i = 0; i < items; ++i) {
      const bool is_lower = thread_flip == 0 ? (i & upper) == 0 : (rank() & (upper / items)) == 0;
      keys[i] = is_lower ? min(keys[i], others[i]) : max(keys[i], others[i]);
    }
  }
};

/// Queues `kernel` on at least `teams` teams, each with a `Shared` of its own.
template <int size, typename Shared, typename... Parameters, typename... Arguments>
void launch_teams(Queue queue, Count teams, void (*kernel)(Parameters...), Arguments... arguments) {
  constexpr int bytes = sizeof(Shared) * Team<size>::per_block;
  static_assert(bytes <= 96 * 1024, "every card from compute capability 8.0 on gives a block this much");
  launch(queue, grid_of(ceil_div(teams, Team<size>::per_block), Team<size>::block_size, bytes), kernel, arguments...);
}

}  // namespace dspmv::cuda
