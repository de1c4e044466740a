#pragma once

#include <cstddef>

#include "core/waiting.hpp"
#include "device/block.hpp"
#include "device/buffer.hpp"
#include "device/cuda/runtime.hpp"

namespace dspmv::cuda {

inline constexpr int warp_size = 32;
inline constexpr unsigned whole_warp = 0xffffffff;
inline constexpr int default_block = 256;

__device__ inline Count thread_index() {
  return Count{blockIdx.x} * blockDim.x + threadIdx.x;
}
__device__ inline Count thread_count() {
  return Count{gridDim.x} * blockDim.x;
}
__device__ inline Count warp_index() {
  return thread_index() / warp_size;
}
__device__ inline int lane_index() {
  return static_cast<int>(threadIdx.x % warp_size);
}

__device__ inline unsigned lanes_below() {
  return (1U << lane_index()) - 1;
}

struct Grid {
  dim3 blocks;
  int threads;
  int shared_bytes = 0;  ///< Of dynamic shared memory for each block.

  /// Whether its blocks may start before the results of the kernel ahead are visible. That hides a part of a launch.
  /// The kernel must begin with `await_earlier_kernels`.
  bool starts_early = false;
};

/// For a kernel that starts early, before it touches global memory. The next one starts only when all blocks of this
/// one have ended, since blocks that take whatever room is left would be spread unevenly over the multiprocessors.
__device__ inline void await_earlier_kernels() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

template <typename... Parameters, typename... Arguments>
void launch(Queue queue, Grid grid, void (*kernel)(Parameters...), Arguments... arguments) {
  if (grid.blocks.x == 0) return;
  constexpr int without_asking = 47 * 1024;
  if (grid.shared_bytes > without_asking) {
    // Always the same amount, which a graph that was recorded with more than this grid's may still need.
    check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, most_shared_bytes()),
          "asking for shared memory");
  }
  cudaLaunchAttribute overlap{};
  overlap.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  overlap.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{.gridDim = grid.blocks,
                                  .blockDim = static_cast<unsigned>(grid.threads),
                                  .dynamicSmemBytes = static_cast<std::size_t>(grid.shared_bytes),
                                  .stream = queue.stream,
                                  .attrs = &overlap,
                                  .numAttrs = grid.starts_early && can_start_early() ? 1U : 0U};
  const Waiting waiting(Wait::device);  // if the queue is full
  check(cudaLaunchKernelEx(&config, kernel, arguments...), "launching a kernel");
}

inline Grid grid_of(Count blocks, int threads, int shared_bytes = 0) {
  return {static_cast<unsigned>(blocks), threads, shared_bytes};
}

inline Grid early(Grid grid) {
  grid.starts_early = true;
  return grid;
}

/// Queues `kernel` on at least `threads` threads.
template <int block = default_block, typename... Parameters, typename... Arguments>
void launch(Queue queue, Count threads, void (*kernel)(Parameters...), Arguments... arguments) {
  launch(queue, grid_of(ceil_div(threads, block), block), kernel, arguments...);
}

/// Runs a CUB algorithm, given as algorithm(workspace, bytes): once to learn the size, then in earnest.
template <typename Algorithm>
void with_workspace(Queue queue, const Algorithm& algorithm) {
  std::size_t bytes = 0;
  check(algorithm(nullptr, bytes), "sizing a workspace");
  Buffer<std::byte> workspace(queue.device, static_cast<Count>(bytes));
  check(algorithm(workspace.data(), bytes), "scanning an array");
}

/// Applies a shuffle to a built-in number, or to each of those that a Complex or a Pack consists of.
template <typename V>
__device__ V shuffled(V value, const auto& shuffle) {
  if constexpr (Arithmetic<V>) {
    return shuffle(value);
  } else if constexpr (Scalar<V>) {
    return {shuffle(value.re), shuffle(value.im)};
  } else {
#pragma unroll
    for (auto& element : value.elements) element = shuffled(element, shuffle);
    return value;
  }
}

/// The value that this `lane` has.
template <typename V>
__device__ V shuffle(V value, int lane) {
  return shuffled(value, [=](auto number) { return __shfl_sync(whole_warp, number, lane); });
}

/// That of the lane whose number differs from this one's in the bits of `distance`.
template <typename V>
__device__ V shuffle_xor(V value, int distance) {
  return shuffled(value, [=](auto number) { return __shfl_xor_sync(whole_warp, number, distance); });
}

/// Every lane gets the sum, added in a fixed order.
template <typename T>
__device__ T warp_sum(T value) {
  for (int distance = warp_size / 2; distance > 0; distance /= 2) value += shuffle_xor(value, distance);
  return value;
}

/// Applies an intrinsic `load` to a built-in number, or to both parts of a Complex at once.
template <typename T>
__device__ T load_with(const T* address, const auto& load) {
  if constexpr (Arithmetic<T>) {
    return load(address);
  } else {
    const auto parts =
        load(reinterpret_cast<const std::conditional_t<is_single_precision<T>, float2, double2>*>(address));
    return {parts.x, parts.y};
  }
}

/// Loads what a product reads only once, so that it does not push x out of the caches.
template <typename T>
__device__ T load_once(const T* address) {
  return load_with(address, [](const auto* word) { return __ldcs(word); });
}

/// Loads what another block of the same kernel may have written.
template <typename T>
__device__ T load_from_l2(const T* address) {
  return load_with(address, [](const auto* word) { return __ldcg(word); });
}

/// The widest word that the alignment of a V allows.
template <typename V>
struct WordOf {
  using type = std::conditional_t<alignof(V) == 16, int4, std::conditional_t<alignof(V) == 8, int2, int>>;
};

/// Doubles load as doubles. From words of int, a load under a condition would be followed by a move that waits for it.
template <WideScalar T, int size>
struct WordOf<Pack<T, size>> {
  using type = std::conditional_t<size * parts_in<T> == 1, double, double2>;
};

template <>
struct WordOf<Complex<double>> {
  using type = double2;
};

/// Loads what many threads read and none writes.
template <typename V>
__device__ V load_shared(const V& source) {
  using Word = WordOf<V>::type;
  constexpr int count = size_of<V> / size_of<Word>;
  Word words[count];
#pragma unroll
  for (int i = 0; i < count; ++i) words[i] = __ldg(reinterpret_cast<const Word*>(&source) + i);
  V loaded;
  memcpy(&loaded, words, sizeof(V));
  return loaded;
}

/// Asks L2 for about a stretch of memory, on the GPUs that can do so in one instruction.
template <typename V>
__device__ void prefetch([[maybe_unused]] const V* first, [[maybe_unused]] Count count) {
#if __CUDA_ARCH__ >= 900
  constexpr Count most_bytes = 16384;  // or the cache would have dropped the last before they are wanted
  constexpr std::uintptr_t unit = 16;
  if (count <= 0) return;
  const auto address = reinterpret_cast<std::uintptr_t>(first);
  const std::uintptr_t begin = (address + unit - 1) / unit * unit;
  const std::uintptr_t end = (address + min(count * size_of<V>, most_bytes)) / unit * unit;
  if (begin < end) {
    asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(begin), "r"(static_cast<unsigned>(end - begin)));
  }
#endif
}

}  // namespace dspmv::cuda
