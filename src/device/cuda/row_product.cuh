#pragma once

#include "device/cuda/launch.cuh"
#include "device/local_matrix.hpp"

namespace dspmv::cuda {

/// One thread's row of a padded format, whose j-th entry is column(j) and value(j); padding has no_column.
/// The loads of a batch are all issued before any is used, since one at a time cannot fill the memory system.
template <int batch, Scalar T, typename Column, typename Value>
__device__ T row_product(int steps, const Column& column, const Value& value, const T* __restrict__ x) {
  T sum = 0;
#pragma unroll 1
  for (int first = 0; first < steps; first += batch) {
    LocalIndex columns[batch];
    T values[batch];
    T factors[batch];
#pragma unroll
    for (int k = 0; k < batch; ++k) columns[k] = first + k < steps ? column(first + k) : no_column;
#pragma unroll
    for (int k = 0; k < batch; ++k) values[k] = first + k < steps ? value(first + k) : 0;
#pragma unroll
    for (int k = 0; k < batch; ++k) factors[k] = columns[k] != no_column ? __ldg(x + columns[k]) : 0;
#pragma unroll
    for (int k = 0; k < batch; ++k) sum += values[k] * factors[k];
  }
  return sum;
}

}  // namespace dspmv::cuda
