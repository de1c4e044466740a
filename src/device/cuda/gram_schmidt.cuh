#pragma once

// A block W against the columns V of a basis. A thread works on a panel of W, which is `size` neighbouring columns. If
// that `is_whole` of W, its rows move in one piece, and each kernel reads every vector that it names once. Otherwise
// the panels of the same rows run together, so that all but the first find V in the cache.

#include "device/cuda/sums.cuh"
#include "device/projection.hpp"

namespace dspmv::cuda {

/// The columns of V whose sums a thread keeps in registers. A panel of W must be no wider.
template <Scalar T>
inline constexpr int group_size = 8 / parts_in<T>;

template <int size, bool is_whole>
struct Panel {
  int first;
  int width;  ///< Of W.

  __device__ Panel(int index, int columns) : first(is_whole ? 0 : index * size), width(is_whole ? size : columns) {}

  [[nodiscard]] DSPMV_PORTABLE static int count_in(int columns) { return is_whole ? 1 : (columns + size - 1) / size; }
  [[nodiscard]] __device__ bool has(int j) const { return is_whole || first + j < width; }

  /// From a matrix that is as wide as W. Zeros fill up the last panel.
  template <typename T>
  __device__ Pack<T, size> load(const T* rows, Count row) const {
    Pack<T, size> pack;
    if constexpr (is_whole) {
      pack = reinterpret_cast<const Pack<T, size>*>(rows)[row];
    } else {
#pragma unroll
      for (int j = 0; j < size; ++j) pack[j] = has(j) ? rows[row * width + first + j] : 0;
    }
    return pack;
  }

  /// The same from one that many threads read and none writes.
  template <typename T>
  __device__ Pack<T, size> load_small(const T* rows, int row) const {
    return is_whole ? load_shared(reinterpret_cast<const Pack<T, size>*>(rows)[row]) : load(rows, row);
  }

  template <typename T>
  __device__ T load_from_basis(const T& element) const {
    return is_whole ? load_once(&element) : element;
  }

  template <typename T>
  __device__ void store(T* rows, Count row, const Pack<T, size>& pack) const {
    if constexpr (is_whole) {
      reinterpret_cast<Pack<T, size>*>(rows)[row] = pack;
    } else {
#pragma unroll
      for (int j = 0; j < size; ++j) {
        if (has(j)) rows[row * width + first + j] = pack[j];
      }
    }
  }
};

/// Calls `use(size, is_whole)` with the compile-time constants that suit a block of this width.
void with_panels(int width, const auto& use) {
  using Wide = std::integral_constant<int, block_width>;
  if (width == 1) return use(std::integral_constant<int, 1>{}, std::true_type{});
  width == block_width ? use(Wide{}, std::true_type{}) : use(Wide{}, std::false_type{});
}

/// [V W]^H times the image of W. A block takes one panel of the image and a group of columns, over a chunk of the rows.
/// The last groups are the panels of W.
template <Scalar T, int size, bool is_whole>
__global__ void __launch_bounds__(default_block, size == 1 ? 4 : 2)
    project_kernel(Columns<const T> v, Block<const T> w, const T* image, int groups, Accumulator<T>* parts) {
  using Sum = Accumulator<T>;
  static_assert(size <= group_size<T>);
  const int panels = Panel<size, is_whole>::count_in(w.width);
  const int tiles = groups * panels;
  const int tile = static_cast<int>(blockIdx.x) % tiles;
  const int chunk = static_cast<int>(blockIdx.x) / tiles;
  const int step = static_cast<int>(gridDim.x) / tiles * default_block;
  const Panel<size, is_whole> panel(tile % panels, w.width);
  const int group = tile / panels;
  const int gram_group = group - (groups - panels);
  const int first = gram_group >= 0 ? v.count + gram_group * size : group * group_size<T>;
  const int count = gram_group >= 0 ? min(size, v.count + panel.width - first) : min(group_size<T>, v.count - first);

  Sum sums[group_size<T> * size] = {};
  const auto add = [&](int i, Sum element, const Pack<T, size>& row) {
#pragma unroll
    for (int j = 0; j < size; ++j) add_product<Sum>(sums[i * size + j], conj(element), row[j]);
  };
  if (gram_group >= 0) {
    const Panel<size, is_whole> left(gram_group, w.width);
#pragma unroll 4
    for (Count row = chunk * default_block + threadIdx.x; row < v.rows; row += step) {
      const Pack<T, size> elements = left.load(w.data, row);
      const Pack<T, size> mine = panel.load(image, row);
#pragma unroll
      for (int i = 0; i < size; ++i) add(i, elements[i], mine);
    }
  } else {
#pragma unroll 2
    for (Count row = chunk * default_block + threadIdx.x; row < v.rows; row += step) {
      T elements[group_size<T>];
#pragma unroll
      for (int i = 0; i < group_size<T>; ++i) elements[i] = i < count ? panel.load_from_basis(v.at(row, first + i)) : 0;
      const Pack<T, size> mine = panel.load(image, row);
#pragma unroll
      for (int i = 0; i < group_size<T>; ++i) add(i, elements[i], mine);
    }
  }
  const Sum sum = block_sums(sums);
  const int i = static_cast<int>(threadIdx.x) / size;
  const int j = static_cast<int>(threadIdx.x) % size;
  if (i >= count || !panel.has(j)) return;
  parts[(chunk * (v.count + panel.width) + first + i) * panel.width + panel.first + j] = sum;
}

/// A warp adds up each sum, of which every chunk has left a part.
template <Scalar Sum>
__global__ void add_chunks_kernel(const Sum* parts, Count chunks, View<Sum> sums) {
  if (warp_index() >= sums.size) return;
  const Sum sum = sum_of_chunks(parts + warp_index(), chunks, sums.size);
  if (lane_index() == 0) sums.data[warp_index()] = sum;
}

struct OneWarp {
  __device__ static void synchronize() { __syncwarp(); }
};

template <Scalar Sum>
__global__ void factor_kernel(BasicProjection<Sum> projection, double noise) {
  factor_projection<OneWarp>(projection, noise, lane_index(), warp_size);
}

/// W += weight V C in one row of a panel. If it `divides`, W /= R follows, for which the panels before must be done.
template <Scalar T, int size, bool is_whole, bool divides>
__device__ void update_panel(Panel<size, is_whole> panel, Count row, Columns<const T> v, Projection<T> projection,
                             Accumulator<T> weight, T* w, Columns<T> copy) {
  using Sum = Accumulator<T>;
  projection.width = panel.width;  // so that the compiler knows it
  Pack<T, size> mine = panel.load(w, row);
  Sum sums[size] = {};
  const auto add = [&](Sum element, int row_of_projection) {
    const Pack<Sum, size> factors = panel.load_small(projection.data, row_of_projection);
#pragma unroll
    for (int j = 0; j < size; ++j) add_product(sums[j], element, factors[j]);
  };
#pragma unroll 8
  for (int i = 0; i < v.count; ++i) add(panel.load_from_basis(v.at(row, i)), i);
#pragma unroll
  for (int j = 0; j < size; ++j) sums[j] = mine[j] + weight * sums[j];

  if constexpr (divides) {
    for (int k = 0; k < panel.first; ++k) add(-w[row * panel.width + k], projection.count + panel.width + k);
#pragma unroll
    for (int j = 0; j < size; ++j) {
      if (!panel.has(j)) break;
#pragma unroll
      for (int k = 0; k < j; ++k) sums[j] -= sums[k] * load_shared(projection.r(panel.first + k, panel.first + j));
      sums[j] *= projection.inverse_pivot(panel.first + j);
    }
  }
#pragma unroll
  for (int j = 0; j < size; ++j) mine[j] = static_cast<T>(sums[j]);
  panel.store(w, row, mine);
#pragma unroll
  for (int j = 0; j < size; ++j) {
    if (panel.first + j < copy.count) copy.at(row, panel.first + j) = mine[j];
  }
}

/// W += weight V C. A block takes one panel of some rows.
template <Scalar T, int size, bool is_whole>
__global__ void add_combination_kernel(Columns<const T> v, Projection<T> projection, Accumulator<T> weight, T* w) {
  const unsigned panels = Panel<size, is_whole>::count_in(projection.width);
  const Count row = Count{blockIdx.x / panels} * default_block + threadIdx.x;
  if (row >= v.rows) return;
  const Panel<size, is_whole> panel(static_cast<int>(blockIdx.x % panels), projection.width);
  update_panel<T, size, is_whole, false>(panel, row, v, projection, weight, w, {});
}

/// W = (W - V C) / R. A thread takes all panels of a row in turn.
template <Scalar T, int size, bool is_whole>
__global__ void orthonormalize_kernel(Columns<const T> v, Projection<T> projection, T* w, Columns<T> copy) {
  if (thread_index() >= v.rows) return;
  for (int index = 0; index < Panel<size, is_whole>::count_in(projection.width); ++index) {
    update_panel<T, size, is_whole, true>({index, projection.width}, thread_index(), v, projection, -1, w, copy);
  }
}

}  // namespace dspmv::cuda
