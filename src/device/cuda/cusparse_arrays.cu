#include "device/cuda/cusparse_arrays.hpp"
#include "device/cuda/launch.cuh"

namespace dspmv::cuda {
namespace {

__global__ void narrow_kernel(const Count* wide, View<int> narrow) {
  if (const Count i = thread_index(); i < narrow.size) narrow.data[i] = static_cast<int>(wide[i]);
}

template <Scalar T>
__global__ void fill_slices_kernel(CsrView<T> a, View<const sell::Extent> slices, int* starts, LocalIndex* columns,
                                   T* values) {
  const Count slice = warp_index();
  if (slice >= slices.size) return;
  const Count first_step = slices.data[slice].steps;
  if (lane_index() == 0) starts[slice] = static_cast<int>(first_step * sell::lanes);
  if (slice + 1 == slices.size) return;
  for (Count step = first_step; step < slices.data[slice + 1].steps; ++step) {
    columns[step * sell::lanes + lane_index()] = a.column(thread_index(), step - first_step);
    values[step * sell::lanes + lane_index()] = a.value(thread_index(), step - first_step);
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
CusparseArrays<T> cusparse_sell_arrays(Queue queue, const DeviceCsr<T>& a, const sell::Plan<T>& plan) {
  CusparseArrays<T> arrays{
      {queue.device, plan.starts.size()}, {queue.device, plan.slots()}, {queue.device, plan.slots()}};
  launch(queue, plan.starts.size() * warp_size, fill_slices_kernel<T>, a.view(), plan.starts.view(),
         arrays.starts.data(), arrays.columns.data(), arrays.values.data());
  return arrays;
}

template CusparseArrays<float> cusparse_csr_arrays(Queue, DeviceCsr<float>);
template CusparseArrays<double> cusparse_csr_arrays(Queue, DeviceCsr<double>);
template CusparseArrays<float> cusparse_sell_arrays(Queue, const DeviceCsr<float>&, const sell::Plan<float>&);
template CusparseArrays<double> cusparse_sell_arrays(Queue, const DeviceCsr<double>&, const sell::Plan<double>&);

}  // namespace dspmv::cuda
