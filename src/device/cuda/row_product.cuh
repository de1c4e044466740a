#pragma once

// What the products of the padded formats share: a thread for each Pack of each row.

#include "device/cuda/launch.cuh"
#include "device/local_matrix.hpp"

namespace dspmv::cuda {

/// Neighbouring threads then read neighbouring 16 bytes of X.
template <Scalar T>
inline constexpr int row_pack = 16 / sizeof(T);

/// This thread's row. `operands` are narrowed to its Pack.
template <bool is_block, Scalar T, int size>
__device__ Count take_row(Operands<T, size>& operands) {
  if constexpr (!is_block) operands.packs = 1;  // so that the compiler knows it
  operands.select(static_cast<int>(thread_index() % operands.packs));
  return thread_index() / operands.packs;
}

/// One thread's row, whose j-th entry is column(j) and value(j); padding has no_column.
/// The loads of a batch are all issued before any is used, since one at a time cannot fill the memory system.
template <int batch, Scalar T, int size, typename Column, typename Value>
__device__ Pack<T, size> row_product(int steps, const Column& column, const Value& value,
                                     const Operands<T, size>& operands) {
  Pack<T, size> sum{};
#pragma unroll 1
  for (int first = 0; first < steps; first += batch) {
    LocalIndex columns[batch];
    T values[batch];
    Pack<T, size> factors[batch];
#pragma unroll
    for (int k = 0; k < batch; ++k) columns[k] = first + k < steps ? column(first + k) : no_column;
#pragma unroll
    for (int k = 0; k < batch; ++k) values[k] = first + k < steps ? value(first + k) : 0;
#pragma unroll
    for (int k = 0; k < batch; ++k) {
      factors[k] = columns[k] != no_column ? load_shared(operands.x_at(columns[k])) : Pack<T, size>{};
    }
#pragma unroll
    for (int k = 0; k < batch; ++k) sum += values[k] * factors[k];
  }
  return sum;
}

}  // namespace dspmv::cuda
