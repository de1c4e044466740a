#pragma once

// The StepExecutor of a GPU.

#include <optional>

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

#include "core/bits.hpp"
#include "device/csr/view.hpp"
#include "device/cuda/launch.cuh"
#include "device/executor.hpp"

namespace dspmv::cuda {

inline constexpr int slice_block = 128;
inline constexpr int row_block = 64;
inline constexpr int most_row_blocks = 32;  ///< On a multiprocessor.
inline constexpr int block_entries = 8 * default_block;

struct Warp {
  static constexpr int cost_of_run = 48;
  static constexpr int cost_of_gather = 48;

  template <typename V>
  struct Each {
    V mine;

    __device__ V& operator[](int /*lane*/) { return mine; }
    __device__ const V& operator[](int /*lane*/) const { return mine; }
  };

  template <typename V, int size>
  struct Shared {
    __device__ Shared() {
      __shared__ V of_warps[slice_block / warp_size][size];
      elements = of_warps[threadIdx.x / warp_size];
    }

    __device__ V& operator[](int i) const { return elements[i]; }

    V* elements;
  };

  __device__ static void each(const auto& f) { f(lane_index()); }
  __device__ static int min(const auto& f) { return __reduce_min_sync(whole_warp, f(lane_index())); }
  __device__ static int max(const auto& f) { return __reduce_max_sync(whole_warp, f(lane_index())); }
  __device__ static int sum(const auto& f) { return __reduce_add_sync(whole_warp, f(lane_index())); }
  __device__ static unsigned bit_or(const auto& f) { return __reduce_or_sync(whole_warp, f(lane_index())); }
  __device__ static unsigned ballot(const auto& f) { return __ballot_sync(whole_warp, f(lane_index())); }

  __device__ static void once(const auto& f) {
    __syncwarp();
    if (lane_index() == 0) f();
    __syncwarp();
  }

  template <typename V>
  __device__ static V from(const Each<V>& each, int lane) {
    return shuffle(each.mine, lane);
  }

  template <Scalar T>
  __device__ static unsigned distinct(const Each<T>& each, unsigned mask) {
    unsigned alike = mask & __match_any_sync(whole_warp, bits_of(real_part(each.mine)));
    if constexpr (is_complex<T>) alike &= __match_any_sync(whole_warp, bits_of(imaginary_part(each.mine)));
    return __ballot_sync(whole_warp, lowest_one(alike) == lane_index());
  }

  __device__ static void synchronize() { __syncwarp(); }
};

template <typename Work>
__global__ void each_kernel(Count size, Work work) {
  if (const Count i = thread_index(); i < size) work(i);
}

/// Without the bounds, the compiler would save registers, and the rows of so many warps would no longer stay in L1.
template <typename Work>
__global__ void __launch_bounds__(slice_block, 9) each_slice_kernel(Count size, Work work) {
  if (const Count i = warp_index(); i < size) work(i);
}

/// Threads that each walk a row use a little of many cache lines at a time, so only as many blocks work as have room
/// for their rows in L1. With 27 entries in a row, that is four times as fast as a full multiprocessor.
template <Scalar T, typename Work>
__global__ void each_row_kernel(CsrView<T> a, int processors, Work work) {
  constexpr Count cached_entries = 160 * 1024 / entry_bytes<T>;
  const Count per_block = 1 + (a.starts[a.rows] - a.starts[0]) * row_block / a.rows;
  const Count blocks = min(Count{gridDim.x}, processors * max(Count{4}, cached_entries / per_block));
  if (thread_index() >= blocks * row_block) return;
  for (Count row = thread_index(); row < a.rows; row += blocks * row_block) work(row);
}

/// By a warp, whose lanes each look at one place in each round.
template <Scalar T>
__device__ Count search_row_of_entry(CsrView<T> a, Count k) {
  Count row = 0;
  for (Count span = a.rows; span > 1;) {
    span = (span + warp_size - 1) / warp_size;
    const Count mine = row + lane_index() * span;
    row += (count_ones(__ballot_sync(whole_warp, mine < a.rows && a.starts[mine] <= k)) - 1) * span;
  }
  return row;
}

/// A block first finds the rows that its entries lie in, so that each thread has only those to search.
template <Scalar T, typename Work>
__global__ void each_entry_kernel(CsrView<T> a, Range entries, Work work) {
  __shared__ Count bounds[2];
  const Count begin = entries.begin + Count{blockIdx.x} * block_entries;
  const Count end = min(begin + block_entries, entries.end);
  if (const unsigned warp = threadIdx.x / warp_size; warp < 2) {
    const Count row = search_row_of_entry(a, warp == 0 ? begin : end - 1);
    if (lane_index() == 0) bounds[warp] = row;
  }
  __syncthreads();
  Count row = bounds[0];
  for (Count k = begin + threadIdx.x; k < end; k += default_block) {
    const Count* ends = a.starts + row + 1;
    row += bisect(bounds[1] - row, [&](Count i) { return ends[i] <= k; });
    work(row, k);
  }
}

template <typename Test>
__global__ void find_first_kernel(Count size, Test test, long long* first) {
  if (const Count i = thread_index(); i < size && i < *first && test(i) && i < *first) atomicMin(first, i);
}

template <typename Step>
using WorkOf = std::decay_t<decltype(work_of(std::declval<Step>()))>;

class Executor {
 public:
  using Lanes = Warp;

  explicit Executor(Queue queue) : queue_(queue) {}

  [[nodiscard]] Device& device() const { return queue_.device; }

  template <typename Step>
  void each(Count size, const Step& step) const {
    launch(queue_, size, each_kernel<WorkOf<Step>>, size, work_of(step));
  }

  void each_apart(Count size, const auto& step) const { each(size, step); }

  template <Scalar T, typename Step>
  void each_row(CsrView<T> a, const Step& step) const {
    const int processors = attribute_of_gpu(cudaDevAttrMultiProcessorCount);
    const Count blocks = std::min<Count>(ceil_div(a.rows, row_block), Count{processors} * most_row_blocks);
    launch(queue_, grid_of(blocks, row_block), each_row_kernel<T, WorkOf<Step>>, a, processors, work_of(step));
  }

  template <typename Step>
  void each_slice(Count size, const Step& step) const {
    launch<slice_block>(queue_, size * warp_size, each_slice_kernel<WorkOf<Step>>, size, work_of(step));
  }

  template <Scalar T, typename Step>
  void each_entry(CsrView<T> a, Range entries, const Step& step) const {
    launch(queue_, grid_of(ceil_div(entries.size(), block_entries), default_block), each_entry_kernel<T, WorkOf<Step>>,
           a, entries, work_of(step));
  }

  __device__ static int increment(int& counter) { return atomicAdd(&counter, 1); }
  __device__ static Count increment(Count& counter) {
    return static_cast<Count>(atomicAdd(reinterpret_cast<unsigned long long*>(&counter), 1));
  }

  template <typename Test>
  [[nodiscard]] std::optional<Count> find_first(Count size, const Test& test) const {
    Buffer<long long> found(device(), std::vector<long long>{size});
    launch(queue_, size, find_first_kernel<WorkOf<Test>>, size, work_of(test), found.data());
    const Count first = download_one(device(), found.data());
    return first < size ? std::optional(first) : std::nullopt;
  }

  [[nodiscard]] std::vector<Index> distinct(Buffer<Index> indices) const;

  template <typename V>
  void scan(View<V> elements) const {
    with_workspace(queue_, [&](void* workspace, std::size_t& size) {
      return cub::DeviceScan::ExclusiveScan(workspace, size, elements.data, elements.data, ::cuda::std::plus<>{}, V{},
                                            elements.size, queue_.stream);
    });
  }

  [[nodiscard]] Buffer<LocalIndex> order_by(Buffer<unsigned> keys, int bits) const {
    Buffer<LocalIndex> places(device(), keys.size());
    each(keys.size(), [place = places.data()] __device__(Count i) { place[i] = static_cast<LocalIndex>(i); });
    sort_pairs(keys, places, {0, bits});
    return places;
  }

  /// A stable sort by these bits of the keys. It takes as much memory again.
  template <typename Key, typename Item>
  void sort_pairs(Buffer<Key>& keys, Buffer<Item>& items, Range bits) const {
    if (keys.empty()) return;
    Buffer<Key> spare_keys(device(), keys.size());
    Buffer<Item> spare_items(device(), keys.size());
    cub::DoubleBuffer key_pair(keys.data(), spare_keys.data());
    cub::DoubleBuffer item_pair(items.data(), spare_items.data());
    with_workspace(queue_, [&](void* workspace, std::size_t& size) {
      return cub::DeviceRadixSort::SortPairs(workspace, size, key_pair, item_pair, keys.size(),
                                             static_cast<int>(bits.begin), static_cast<int>(bits.end), queue_.stream);
    });
    if (key_pair.Current() != keys.data()) keys = std::move(spare_keys);
    if (item_pair.Current() != items.data()) items = std::move(spare_items);
  }

 private:
  Queue queue_;
};

}  // namespace dspmv::cuda
