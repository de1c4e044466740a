#include "device/baselines/cuda/arrays.hpp"
#include "device/cuda/executor.cuh"

namespace dspmv::baselines {
namespace {

using namespace dspmv::cuda;

__global__ void narrow_kernel(const Count* wide, View<int> narrow) {
  if (const Count i = thread_index(); i < narrow.size) narrow.data[i] = static_cast<int>(wide[i]);
}

static_assert(cusparse_slice_rows == warp_size);

template <Scalar T>
__global__ void size_slices_kernel(CsrView<T> a, View<Count> sizes) {
  const int longest = __reduce_max_sync(whole_warp, static_cast<int>(row_length(a, thread_index())));
  if (warp_index() < sizes.size && lane_index() == 0) sizes.data[warp_index()] = Count{longest} * warp_size;
}

template <Scalar T>
__global__ void fill_slices_kernel(CsrView<T> a, View<const Count> starts, LocalIndex* columns, T* values) {
  const Count slice = warp_index();
  if (slice + 1 >= starts.size) return;
  for (Count j = 0, slot = starts.data[slice] + lane_index(); slot < starts.data[slice + 1]; ++j, slot += warp_size) {
    columns[slot] = column_in_row(a, thread_index(), j);
    values[slot] = value_in_row(a, thread_index(), j);
  }
}

}  // namespace

Buffer<int> narrow_starts(Queue queue, View<const Count> starts) {
  Buffer<int> narrow(queue.device, starts.size);
  launch(queue, starts.size, narrow_kernel, starts.data, narrow.view());
  return narrow;
}

template <Scalar T>
CusparseArrays<T> cusparse_csr_arrays(Queue queue, DeviceCsr<T> a) {
  return {narrow_starts(queue, a.starts.view()), std::move(a.columns), std::move(a.values)};
}

template <Scalar T>
Buffer<Count> padded_slice_starts(Queue queue, const DeviceCsr<T>& a) {
  Buffer<Count> starts(queue.device, ceil_div(a.rows, warp_size) + 1);
  launch(queue, starts.size() * warp_size, size_slices_kernel<T>, a.view(), starts.view());
  Executor(queue).scan(starts.view());
  return starts;
}

template <Scalar T>
CusparseArrays<T> cusparse_sell_arrays(Queue queue, const DeviceCsr<T>& a, View<const Count> starts, Count slots) {
  CusparseArrays<T> arrays{narrow_starts(queue, starts), {queue.device, slots}, {queue.device, slots}};
  launch(queue, starts.size * warp_size, fill_slices_kernel<T>, a.view(), starts, arrays.columns.data(),
         arrays.values.data());
  return arrays;
}

DSPMV_INSTANTIATE(cusparse_csr_arrays);
DSPMV_INSTANTIATE(padded_slice_starts);
DSPMV_INSTANTIATE(cusparse_sell_arrays);

}  // namespace dspmv::baselines
