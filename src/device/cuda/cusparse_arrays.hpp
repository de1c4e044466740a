#pragma once

#include "device/cuda/runtime.hpp"
#include "device/local_matrix.hpp"
#include "device/sell.hpp"

namespace dspmv::cuda {

/// cuSPARSE's CSR or its sliced ELL, with the 32-bit offsets on which it is fastest.
template <Scalar T>
struct CusparseArrays {
  Buffer<int> starts;  ///< Of rows or of slices.
  Buffer<LocalIndex> columns;
  Buffer<T> values;
};

Buffer<int> narrow_starts(Queue queue, View<const Count> starts);

template <Scalar T>
CusparseArrays<T> cusparse_csr_arrays(Queue queue, DeviceCsr<T> a);

/// Slices as in `plan`, but not compressed.
template <Scalar T>
CusparseArrays<T> cusparse_sell_arrays(Queue queue, const DeviceCsr<T>& a, const sell::Plan<T>& plan);

}  // namespace dspmv::cuda
