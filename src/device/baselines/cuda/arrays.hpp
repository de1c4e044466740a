#pragma once

#include "device/baselines/cusparse_arrays.hpp"
#include "device/csr/device_csr.hpp"
#include "device/cuda/runtime.hpp"

namespace dspmv::baselines {

using cuda::Queue;

Buffer<int> narrow_starts(Queue queue, View<const Count> starts);

template <Scalar T>
CusparseArrays<T> cusparse_csr_arrays(Queue queue, DeviceCsr<T> a);

inline constexpr int cusparse_slice_rows = 32;

/// Where each slice would start if padded to its longest row, and where the last would end.
template <Scalar T>
Buffer<Count> padded_slice_starts(Queue queue, const DeviceCsr<T>& a);

template <Scalar T>
CusparseArrays<T> cusparse_sell_arrays(Queue queue, const DeviceCsr<T>& a, View<const Count> starts, Count slots);

}  // namespace dspmv::baselines
