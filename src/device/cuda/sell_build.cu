// From CSR to compressed sliced ELL, a warp for each slice.

#include <algorithm>
#include <bit>
#include <climits>

#include <cub/device/device_scan.cuh>

#include "device/cuda/launch.cuh"
#include "device/cuda/operations.hpp"

namespace dspmv::cuda {
namespace {

using sell::Bits;
using sell::Extent;
using sell::Indexing;

/// The lowest column that any lane has.
__device__ LocalIndex base_of(LocalIndex column) {
  return __reduce_min_sync(whole_warp, column == no_column ? INT_MAX : column);
}

/// The size of each slice, and of an empty one after the last.
template <Scalar T>
__global__ void survey_kernel(CsrView<T> a, View<Extent> sizes) {
  if (warp_index() >= sizes.size) return;
  const Count row = thread_index();
  const int steps = __reduce_max_sync(whole_warp, static_cast<int>(a.length(row)));
  Indexing indexing = Indexing::run;
  for (int step = 0; step < steps && indexing != Indexing::full; ++step) {
    const LocalIndex column = a.column(row, step);
    const LocalIndex base = base_of(column);
    const bool is_run = __all_sync(whole_warp, column != no_column && column - lane_index() == base);
    const Indexing needed = sell::indexing_for(base, __reduce_max_sync(whole_warp, column), is_run);
    indexing = needed > indexing ? needed : indexing;
  }
  if (lane_index() == 0) sizes.data[warp_index()] = Extent::of(steps, indexing);
}

template <Scalar T>
__global__ void encode_kernel(CsrView<T> csr, sell::Arrays<T> a) {
  const Count row = thread_index();
  if (row - lane_index() >= a.rows) return;
  const Extent start = a.starts[warp_index()];
  const Extent size = a.starts[warp_index() + 1] - start;
  for (Count step = 0; step < size.steps; ++step) {
    const LocalIndex column = csr.column(row, step);
    a.encode(start, size.indexing(), step, lane_index(), base_of(column), column, csr.value(row, step));
  }
}

constexpr int set_bits = 10;
constexpr int set_size = 1 << set_bits;

template <Scalar T>
constexpr Bits<T> vacant = ~Bits<T>{0};  // a NaN

/// Inserts every value into a hash set, and gives up once `count` passes most_codes.
template <Scalar T>
__global__ void collect_values_kernel(View<const T> values, Bits<T>* set, int* count) {
  for (Count k = thread_index(); k < values.size; k += thread_count()) {
    const Bits<T> bits = sell::bits_of(values.data[k]);
    if (bits == vacant<T>) atomicMax(count, sell::most_codes + 1);
    // A plain load may be stale, but only by showing a slot as vacant, which the exchange then corrects.
    for (auto slot = (bits * 0x9e3779b97f4a7c15ULL) >> (64 - set_bits); set[slot] != bits;
         slot = (slot + 1) % set_size) {
      if (*static_cast<volatile int*>(count) > sell::most_codes) return;
      const Bits<T> found = atomicCAS(set + slot, vacant<T>, bits);
      if (found == vacant<T>) atomicAdd(count, 1);
      if (found == vacant<T> || found == bits) break;
    }
  }
}

/// Empty if there are too many to code.
template <Scalar T>
std::vector<T> distinct_values(Queue queue, View<const T> values) {
  constexpr Count most_threads = 1 << 18;
  Buffer<Bits<T>> set(queue.device, set_size);
  Buffer<int> count(queue.device, 1);
  fill_bytes(queue, set, 0xff);
  fill_bytes(queue, count, 0);
  launch(queue, std::min(values.size, most_threads), collect_values_kernel<T>, values, set.data(), count.data());
  if (download_one(queue.device, count.data()) > sell::most_codes) return {};

  std::vector<Bits<T>> found = download(queue.device, set.view());
  std::erase(found, vacant<T>);
  std::sort(found.begin(), found.end());
  std::vector<T> table;
  table.reserve(found.size());
  for (const Bits<T> bits : found) table.push_back(std::bit_cast<T>(bits));
  return table;
}

struct AddExtents {
  __device__ Extent operator()(const Extent& a, const Extent& b) const { return a + b; }
};

}  // namespace

template <Scalar T>
sell::Plan<T> plan_sell(Queue queue, const DeviceCsr<T>& a) {
  const Count slices = ceil_div(a.rows, sell::lanes);
  Buffer<Extent> starts(queue.device, slices + 1);
  launch(queue, starts.size() * warp_size, survey_kernel<T>, a.view(), starts.view());
  with_workspace(queue, [&](void* workspace, std::size_t& size) {
    return cub::DeviceScan::ExclusiveScan(workspace, size, starts.data(), starts.data(), AddExtents{}, Extent{},
                                          static_cast<int>(starts.size()), queue.stream);
  });
  const Extent total = download_one(queue.device, starts.data() + slices);
  return {std::move(starts), total, Buffer<T>(queue.device, distinct_values(queue, a.values.view()))};
}

template <Scalar T>
void encode_sell(Queue queue, const DeviceCsr<T>& a, const sell::Arrays<T>& arrays) {
  launch(queue, a.rows, encode_kernel<T>, a.view(), arrays);
}

template sell::Plan<float> plan_sell(Queue, const DeviceCsr<float>&);
template sell::Plan<double> plan_sell(Queue, const DeviceCsr<double>&);
template void encode_sell(Queue, const DeviceCsr<float>&, const sell::Arrays<float>&);
template void encode_sell(Queue, const DeviceCsr<double>&, const sell::Arrays<double>&);

}  // namespace dspmv::cuda
