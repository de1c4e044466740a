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

/// Queues `kernel` on at least `threads` threads, with `shared_bytes` of dynamic shared memory for each block.
template <int block, typename... Parameters, typename... Arguments>
void launch_sharing(Queue queue, Count threads, int shared_bytes, void (*kernel)(Parameters...),
                    Arguments... arguments) {
  if (threads == 0) return;
  const Waiting waiting(Wait::device);  // if the queue is full
  kernel<<<static_cast<unsigned>(ceil_div(threads, block)), block, shared_bytes, queue.stream>>>(arguments...);
  check(cudaGetLastError(), "launching a kernel");
}

/// The same without any.
template <int block = default_block, typename... Parameters, typename... Arguments>
void launch(Queue queue, Count threads, void (*kernel)(Parameters...), Arguments... arguments) {
  launch_sharing<block>(queue, threads, 0, kernel, arguments...);
}

/// Runs a CUB algorithm, given as algorithm(workspace, bytes): once to learn the size, then in earnest.
template <typename Algorithm>
void with_workspace(Queue queue, const Algorithm& algorithm) {
  std::size_t bytes = 0;
  check(algorithm(nullptr, bytes), "sizing a workspace");
  Buffer<std::byte> workspace(queue.device, static_cast<Count>(bytes));
  check(algorithm(workspace.data(), bytes), "scanning an array");
}

/// Every lane gets the sum, added in a fixed order.
template <typename T>
__device__ T warp_sum(T value) {
  for (int distance = warp_size / 2; distance > 0; distance /= 2) value += __shfl_xor_sync(whole_warp, value, distance);
  return value;
}

/// Loads what a product reads only once, so that it does not push x out of the caches.
template <typename T>
__device__ T load_once(const T* address) {
  return __ldcs(address);
}

/// Loads what many threads read and none writes, in words as wide as its alignment allows.
template <typename V>
__device__ V load_shared(const V& source) {
  using Word = std::conditional_t<alignof(V) == 16, int4, std::conditional_t<alignof(V) == 8, int2, int>>;
  constexpr int count = size_of<V> / size_of<Word>;
  Word words[count];
#pragma unroll
  for (int i = 0; i < count; ++i) words[i] = __ldg(reinterpret_cast<const Word*>(&source) + i);
  V loaded;
  memcpy(&loaded, words, sizeof(V));
  return loaded;
}

/// Applies a shuffle to each element.
template <typename T, int size, typename Shuffle>
__device__ Pack<T, size> shuffled(Pack<T, size> pack, const Shuffle& shuffle) {
#pragma unroll
  for (int i = 0; i < size; ++i) pack[i] = shuffle(pack[i]);
  return pack;
}

}  // namespace dspmv::cuda
