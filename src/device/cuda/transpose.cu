// A stable sort of the entries by column, so that the rows of the transpose come out sorted.

#include <bit>

#include <cub/device/device_radix_sort.cuh>

#include "core/bisect.hpp"
#include "device/cuda/launch.cuh"
#include "device/cuda/operations.hpp"

namespace dspmv::cuda {
namespace {

template <Scalar T>
struct Moved {
  T value;
  LocalIndex row;
};

/// How many of the ascending `items` are less than `bound`.
template <typename Item>
__device__ Count count_less(const Item* items, Count size, Count bound) {
  return bisect(size, [&](Count i) { return items[i] < bound; });
}

template <Scalar T>
__global__ void label_kernel(CsrView<T> a, View<Moved<T>> moved) {
  const Count k = thread_index();
  if (k < moved.size) moved.data[k] = {a.values[k], static_cast<LocalIndex>(count_less(a.starts, a.rows, k + 1) - 1)};
}

template <Scalar T>
__global__ void unpack_kernel(View<const Moved<T>> moved, LocalIndex* columns, T* values) {
  const Count k = thread_index();
  if (k >= moved.size) return;
  columns[k] = moved.data[k].row;
  values[k] = moved.data[k].value;
}

__global__ void find_starts_kernel(const LocalIndex* sorted, Count entries, View<Count> starts) {
  if (const Count row = thread_index(); row < starts.size) starts.data[row] = count_less(sorted, entries, row);
}

}  // namespace

template <Scalar T>
DeviceCsr<T> transpose(Queue queue, DeviceCsr<T> a) {
  const Count entries = a.entries();
  Buffer<Moved<T>> moved(queue.device, entries);
  launch(queue, entries, label_kernel<T>, a.view(), moved.view());

  Buffer<LocalIndex> spare_columns(queue.device, entries);
  Buffer<Moved<T>> spare_moved(queue.device, entries);
  cub::DoubleBuffer keys(a.columns.data(), spare_columns.data());
  cub::DoubleBuffer items(moved.data(), spare_moved.data());
  const int bits = static_cast<int>(std::bit_width(static_cast<unsigned>(a.cols)));
  with_workspace(queue, [&](void* workspace, std::size_t& size) {
    return cub::DeviceRadixSort::SortPairs(workspace, size, keys, items, entries, 0, bits, queue.stream);
  });

  Buffer<Count> starts(queue.device, Count{a.cols} + 1);
  launch(queue, starts.size(), find_starts_kernel, keys.Current(), entries, starts.view());
  launch(queue, entries, unpack_kernel<T>, View<const Moved<T>>{items.Current(), entries}, a.columns.data(),
         a.values.data());
  return {a.rows, std::move(starts), std::move(a.columns), std::move(a.values)};
}

DSPMV_INSTANTIATE(transpose);

}  // namespace dspmv::cuda
