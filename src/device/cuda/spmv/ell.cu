// ELL, a thread for each Pack of a row.
//
// A product moves sizeof(T) + 4 bytes per slot, padding included, and x and y.

#include "device/cuda/executor.cuh"
#include "device/cuda/operations.hpp"
#include "device/ell.hpp"

namespace dspmv::cuda {
namespace {

constexpr int batch = 4;

/// This thread's row. `operands` are narrowed to its Pack.
template <bool is_block, Scalar T, int size>
__device__ Count take_row(Operands<T, size>& operands) {
  if constexpr (!is_block) operands.packs = 1;  // so that the compiler knows it
  operands.select(static_cast<int>(thread_index() % operands.packs));
  return thread_index() / operands.packs;
}

/// One thread's row, whose j-th entry is column(j) and value(j); padding has no_column.
/// The loads of a batch are all issued before any is used, since one at a time cannot fill the memory system.
template <Scalar T, int size, typename Column, typename Value>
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

template <Scalar T, int size, bool is_block>
__global__ void multiply_kernel(ell::Arrays<T> a, Operands<T, size> operands) {
  const Count row = take_row<is_block>(operands);
  if (row >= a.rows) return;
  const auto column = [&](Count j) { return load_once(a.columns + j * a.stride + row); };
  const auto value = [&](Count j) { return load_once(a.values + j * a.stride + row); };
  operands.store(row, row_product(static_cast<int>(a.width), column, value, operands));
}

template <Scalar T>
class EllMatrix final : public ell::Matrix<T> {
 public:
  EllMatrix(Queue queue, const DeviceCsr<T>& a, Count width)
      : ell::Matrix<T>(Executor(queue), a, width), queue_(queue) {}

  void multiply(Block<const T> x, Block<T> y, Epilogue<T> epilogue) override {
    with_operands<in_widest_load<T>>(x, y, epilogue, [&]<int size>(Operands<T, size> operands, auto is_block) {
      launch(queue_, y.rows * operands.packs, multiply_kernel<T, size, is_block()>, this->arrays(), operands);
    });
  }

 private:
  Queue queue_;
};

}  // namespace

template <Scalar T>
std::unique_ptr<LocalMatrix<T>> make_ell(Queue queue, const DeviceCsr<T>& a, Count width) {
  return std::make_unique<EllMatrix<T>>(queue, a, width);
}

DSPMV_INSTANTIATE(make_ell);

}  // namespace dspmv::cuda
