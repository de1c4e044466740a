// The columns of a tall basis times a small matrix, on the tensor cores and in double. A thread block takes some rows,
// and each of its warps a patch of their result. It reads V once and writes the result once, unless that is too wide
// for one block.
//
// A complex product is a real one with twice the terms and twice the columns: an element of V or of the result is the
// row [re im], and one of S is the matrix [re im; -im re]. Terms and columns are counted so below.

#include "device/cuda/dense.hpp"
#include "device/cuda/launch.cuh"

namespace dspmv::cuda {
namespace {

// One instruction adds the product of an 8 x 4 and a 4 x 8 matrix to a tile.
constexpr int tile_side = 8;
constexpr int depth = 4;

constexpr int patch_tiles = 4;  // in each direction
constexpr int patch_side = patch_tiles * tile_side;
constexpr int block_patches = 4;  // down the rows, and at most across the columns
constexpr int block_side = block_patches * patch_side;

/// By a warp. Lane 4 i + k has element (i, k) of the left factor, (k, i) of the right one, and (i, 2 k) and
/// (i, 2 k + 1) of the tile.
__device__ void add_product(double left, double right, Pack<double, 2>& tile) {
  asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
               : "+d"(tile[0]), "+d"(tile[1])
               : "d"(left), "d"(right));
}

/// `factors` has a left one for each row of tiles, and then a right one for each column of them. Tiles from
/// `end_column` on are left out.
template <RealScalar T>
__device__ void add_to_patch(const Pack<T, 2 * patch_tiles>& factors, int first_column, int end_column,
                             Pack<double, 2> (&tiles)[patch_tiles][patch_tiles]) {
#pragma unroll
  for (int across = 0; across < patch_tiles; ++across) {
    if (first_column + across * tile_side >= end_column) break;
#pragma unroll
    for (int down = 0; down < patch_tiles; ++down) {
      add_product(factors[down], factors[patch_tiles + across], tiles[down][across]);
    }
  }
}

/// Its real part for an even index, and else its imaginary part. A real number has only the one.
template <Scalar T>
__device__ const Real<T>* part_of(const T* element, int index) {
  return reinterpret_cast<const Real<T>*>(element) + (index % parts_in<T>);
}

/// The element of the result that begins at this place in a lane's share of a tile.
template <Scalar T>
__device__ T element_of(const Pack<double, 2>& tile, int place) {
  if constexpr (is_complex<T>) {
    return static_cast<T>(Complex<double>(tile[0], tile[1]));
  } else {
    return static_cast<T>(tile[place]);
  }
}

/// Asks L2 for a block's rows, since its loads alone would keep too few bytes on their way.
template <Scalar T>
__device__ void prefetch_rows(Columns<const T> v, Count first_row) {
  constexpr int line = 128 / sizeof(T);
  constexpr int lines = block_side / line;
  for (auto i = static_cast<int>(threadIdx.x); i < v.count * lines; i += static_cast<int>(blockDim.x)) {
    const Count row = first_row + i % lines * line;
    if (row < v.rows) asm volatile("prefetch.global.L2 [%0];" ::"l"(&v.at(row, i / lines)));
  }
}

/// `product` may be the first columns of V, if the grid is one block high.
template <Scalar T>
__global__ void __launch_bounds__(block_patches* block_patches* warp_size)
    rotate_kernel(Columns<const T> v, const T* s, Columns<T> product) {
  constexpr int parts = parts_in<T>;
  const int terms = v.count * parts;
  const int columns = product.count * parts;
  const auto warp = static_cast<int>((blockIdx.y * blockDim.x + threadIdx.x) / warp_size);
  const int i = lane_index() / depth;
  const int k = lane_index() % depth;
  const Count first_row = Count{blockIdx.x} * block_side;
  const Count my_row = first_row + warp % block_patches * patch_side + i;
  const int first_column = warp / block_patches * patch_side;
  prefetch_rows(v, first_row);

  // Zeros fill up the factors.
  const auto load_step = [&](int term) {
    Pack<Real<T>, 2 * patch_tiles> factors;
#pragma unroll
    for (int t = 0; t < patch_tiles; ++t) {
      const Count row = my_row + t * tile_side;
      const int column = first_column + t * tile_side + i;
      factors[t] = term < terms && row < v.rows ? *part_of(&v.at(row, term / parts), k) : 0;
      factors[patch_tiles + t] =
          term < terms && column < columns ? __ldg(part_of(s + column / parts * v.count + term / parts, i ^ k)) : 0;
    }
    return factors;
  };

  // A lane's terms are all even or all odd, as k is, and its columns as i is.
  const bool negates = is_complex<T> && k % 2 == 1 && i % 2 == 0;
  Pack<double, 2> tiles[patch_tiles][patch_tiles] = {};
  auto next = load_step(k);
  for (int done = 0; done < terms; done += depth) {
    auto factors = next;
#pragma unroll
    for (int t = patch_tiles; t < 2 * patch_tiles; ++t) factors[t] = negates ? -factors[t] : factors[t];
    next = load_step(done + depth + k);
    add_to_patch(factors, first_column, columns, tiles);
  }
  __syncthreads();
#pragma unroll
  for (int j = 0; j < 2 * patch_tiles; j += parts) {
    const int column = first_column + j / 2 * tile_side + 2 * k + j % 2;
#pragma unroll
    for (int down = 0; down < patch_tiles; ++down) {
      const Count row = my_row + down * tile_side;
      if (column < columns && row < v.rows) product.at(row, column / parts) = element_of<T>(tiles[down][j / 2], j % 2);
    }
  }
}

template <Scalar T>
__global__ void copy_columns_kernel(Columns<T> from, Columns<T> to) {
  if (const Count i = thread_index(); i < to.rows * to.count) to.at(i % to.rows, i / to.rows) = from.data[i];
}

template <Scalar T>
void multiply(Queue queue, Columns<const T> v, const T* s, Columns<T> product) {
  const Count patches_across = ceil_div(Count{product.count} * parts_in<T>, patch_side);
  const Count height = ceil_div(patches_across, block_patches);
  const dim3 grid(static_cast<unsigned>(ceil_div(v.rows, block_side)), static_cast<unsigned>(height));
  const auto warps = static_cast<int>(ceil_div(patches_across, height)) * block_patches;
  launch(queue, Grid{grid, warps * warp_size}, rotate_kernel<T>, v, s, product);
}

}  // namespace

template <Scalar T>
void rotate_columns(Queue queue, Columns<T> v, const T* s, int kept) {
  if (kept * parts_in<T> <= block_side) return multiply<T>(queue, v, s, {v.data, v.rows, v.stride, kept});

  // In stretches of rows, since a second basis would not fit.
  const Count stretch = std::max<Count>(1, dense_workspace_bytes / (size_of<T> * kept * block_side)) * block_side;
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
