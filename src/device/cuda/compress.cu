// From coordinates to CSR, by a stable sort of the entries by row.

#include <bit>

#include "core/bisect.hpp"
#include "device/cuda/executor.cuh"
#include "device/cuda/operations.hpp"

namespace dspmv::cuda {
namespace {

template <Scalar T>
struct Moved {
  T value;
  LocalIndex column;
};

template <Scalar T>
__global__ void pair_kernel(const LocalIndex* columns, const T* values, View<Moved<T>> moved) {
  if (const Count k = thread_index(); k < moved.size) moved.data[k] = {values[k], columns[k]};
}

template <Scalar T>
__global__ void unpack_kernel(View<const Moved<T>> moved, LocalIndex* columns, T* values) {
  const Count k = thread_index();
  if (k >= moved.size) return;
  columns[k] = moved.data[k].column;
  values[k] = moved.data[k].value;
}

__global__ void find_starts_kernel(const LocalIndex* sorted, Count entries, View<Count> starts) {
  const Count row = thread_index();
  if (row < starts.size) starts.data[row] = bisect(entries, [&](Count k) { return sorted[k] < row; });
}

}  // namespace

template <Scalar T>
DeviceCsr<T> compress(Queue queue, DeviceCoo<T> a) {
  const Count entries = a.values.size();
  Buffer<Moved<T>> moved(queue.device, entries);
  launch(queue, entries, pair_kernel<T>, a.columns.data(), a.values.data(), moved.view());

  Executor(queue).sort_pairs(a.rows, moved, {0, std::bit_width(static_cast<unsigned>(a.shape.rows))});

  Buffer<Count> starts(queue.device, a.shape.rows + 1);
  launch(queue, starts.size(), find_starts_kernel, a.rows.data(), entries, starts.view());
  launch(queue, entries, unpack_kernel<T>, std::as_const(moved).view(), a.columns.data(), a.values.data());
  return {static_cast<LocalIndex>(a.shape.cols), std::move(starts), std::move(a.columns), std::move(a.values)};
}

DSPMV_INSTANTIATE(compress);

}  // namespace dspmv::cuda
