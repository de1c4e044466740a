// The columns of a tall basis times a small matrix. A thread block takes some rows, and each of its warps a group of
// the result's columns. It reads V once and writes the result once, unless the groups are too many for one block.

#include "device/cuda/dense.hpp"
#include "device/cuda/launch.cuh"

namespace dspmv::cuda {
namespace {

// What a thread keeps in registers.
constexpr int rows_per_thread = 4;
constexpr int group_columns = 8;

constexpr int block_rows = rows_per_thread * warp_size;
constexpr int most_groups = 16;

/// Asks L2 for a block's rows. Its warps all load the same ones, which alone would keep too few bytes on their way.
template <Scalar T>
__device__ void prefetch_rows(Columns<const T> v, Count first_row) {
  constexpr int line = 128 / sizeof(T);
  constexpr int lines = block_rows / line;
  for (auto i = static_cast<int>(threadIdx.x); i < v.count * lines; i += static_cast<int>(blockDim.x)) {
    const Count row = first_row + i % lines * line;
    if (row < v.rows) asm volatile("prefetch.global.L2 [%0];" ::"l"(&v.at(row, i / lines)));
  }
}

/// `product` may be the first columns of V, if the grid is one block high.
template <Scalar T>
__global__ void __launch_bounds__(most_groups* warp_size)
    rotate_kernel(Columns<const T> v, const T* s, Columns<T> product) {
  const Count first_row = Count{blockIdx.x} * block_rows;
  const auto first_column = static_cast<int>((blockIdx.y * blockDim.x + threadIdx.x) / warp_size) * group_columns;
  const auto row = [&](int r) { return first_row + r * warp_size + lane_index(); };
  if (blockDim.x > warp_size) prefetch_rows(v, first_row);

  T sums[rows_per_thread][group_columns] = {};
#pragma unroll 2
  for (int i = 0; i < v.count; ++i) {
    T elements[rows_per_thread];
#pragma unroll
    for (int r = 0; r < rows_per_thread; ++r) elements[r] = row(r) < v.rows ? v.at(row(r), i) : 0;
#pragma unroll
    for (int j = 0; j < group_columns; ++j) {
      if (first_column + j >= product.count) break;
      const T factor = load_shared(s[(first_column + j) * v.count + i]);
#pragma unroll
      for (int r = 0; r < rows_per_thread; ++r) sums[r][j] += elements[r] * factor;
    }
  }
  __syncthreads();
#pragma unroll
  for (int j = 0; j < group_columns; ++j) {
#pragma unroll
    for (int r = 0; r < rows_per_thread; ++r) {
      if (first_column + j < product.count && row(r) < v.rows) product.at(row(r), first_column + j) = sums[r][j];
    }
  }
}

template <Scalar T>
__global__ void copy_columns_kernel(Columns<T> from, Columns<T> to) {
  if (const Count i = thread_index(); i < to.rows * to.count) to.at(i % to.rows, i / to.rows) = from.data[i];
}

template <Scalar T>
void multiply(Queue queue, Columns<const T> v, const T* s, Columns<T> product) {
  const Count groups = ceil_div(product.count, group_columns);
  const Count height = ceil_div(groups, most_groups);
  const dim3 grid(static_cast<unsigned>(ceil_div(v.rows, block_rows)), static_cast<unsigned>(height));
  launch(queue, Grid{grid, static_cast<int>(ceil_div(groups, height)) * warp_size}, rotate_kernel<T>, v, s, product);
}

}  // namespace

template <Scalar T>
void rotate_columns(Queue queue, Columns<T> v, const T* s, int kept) {
  if (kept <= most_groups * group_columns) return multiply<T>(queue, v, s, {v.data, v.rows, v.stride, kept});

  // In stretches of rows, since a second basis would not fit.
  const Count stretch = std::max<Count>(1, dense_workspace_bytes / (size_of<T> * kept * block_rows)) * block_rows;
  Buffer<T> rotated(queue.device, std::min(stretch, v.rows) * kept);
  for (Count first = 0; first < v.rows; first += stretch) {
    const Count rows = std::min(stretch, v.rows - first);
    const Columns<T> product{rotated.data(), rows, rows, kept};
    multiply<T>(queue, {v.data + first, rows, v.stride, v.count}, s, product);
    launch(queue, rows * kept, copy_columns_kernel<T>, product, Columns<T>{v.data + first, rows, v.stride, kept});
  }
}

DSPMV_INSTANTIATE(rotate_columns);

}  // namespace dspmv::cuda
