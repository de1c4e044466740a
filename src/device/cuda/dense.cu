// The solvers' work on vectors. Each kernel reads every vector that it names once; the grids depend on the sizes alone,
// which fixes the order of the sums.

#include "device/cuda/blas.hpp"
#include "device/cuda/dense.hpp"
#include "device/cuda/launch.cuh"

namespace dspmv::cuda {
namespace {

constexpr int warps_in_block = default_block / warp_size;
constexpr Count blocks_to_fill_a_gpu = 2048;

/// How many blocks share a sum over `rows`, if `groups` such sums run side by side.
Count chunks_for(Count rows, Count groups = 1) {
  constexpr Count least_rows = Count{8} * default_block;
  return std::max<Count>(1, std::min(ceil_div(rows, least_rows), blocks_to_fill_a_gpu / groups));
}

/// Adds the threads' `sums` over the block, and stores the first `count` of them.
template <int size>
__device__ void store_block_sums(double (&sums)[size], int count, double* results) {
  static_assert(warp_size % size == 0);
  __shared__ double parts[warps_in_block][size];
  // Lanes trade halves of their sums until each is left with one, which takes far fewer shuffles than a sum at a time.
#pragma unroll
  for (int half = size / 2; half > 0; half /= 2) {
    const bool keeps_upper = (lane_index() & half) != 0;
#pragma unroll
    for (int i = 0; i < half; ++i) {
      const double given = keeps_upper ? sums[i] : sums[i + half];
      sums[i] = (keeps_upper ? sums[i + half] : sums[i]) + __shfl_xor_sync(whole_warp, given, half);
    }
  }
#pragma unroll
  for (int distance = size; distance < warp_size; distance *= 2) {
    sums[0] += __shfl_xor_sync(whole_warp, sums[0], distance);
  }
  if (lane_index() < size) parts[threadIdx.x / warp_size][lane_index()] = sums[0];
  __syncthreads();
  if (const auto mine = static_cast<int>(threadIdx.x); mine >= count) return;
  double sum = 0;
  for (const auto& part : parts) sum += part[threadIdx.x];
  results[threadIdx.x] = sum;
}

/// A warp adds up each sum, of which every chunk has left a part.
__global__ void add_chunks_kernel(const double* parts, Count chunks, View<double> sums) {
  if (warp_index() >= sums.size) return;
  double sum = 0;
#pragma unroll 8
  for (Count chunk = lane_index(); chunk < chunks; chunk += warp_size) sum += parts[chunk * sums.size + warp_index()];
  sum = warp_sum(sum);
  if (lane_index() == 0) sums.data[warp_index()] = sum;
}

constexpr int group_size = 8;  // columns of V whose sums a thread keeps in registers

/// A block takes a group of columns over a chunk of the rows; the last group is W itself. The groups of a chunk run
/// together, so that they find W in the cache.
template <Scalar T, int width>
__global__ void project_kernel(Columns<const T> v, const Pack<T, width>* w, int groups, double* parts) {
  const int group = static_cast<int>(blockIdx.x) % groups;
  const Count chunk = blockIdx.x / groups;
  const Count step = thread_count() / groups;
  const bool is_gram = group == groups - 1;
  const int first = is_gram ? v.count : group * group_size;
  const int count = is_gram ? width : min(group_size, v.count - first);

  double sums[group_size * width] = {};
  const auto add = [&](int i, double element, const Pack<T, width>& row) {
#pragma unroll
    for (int j = 0; j < width; ++j) sums[i * width + j] += element * row[j];
  };
  if (is_gram) {
#pragma unroll 4
    for (Count row = chunk * default_block + threadIdx.x; row < v.rows; row += step) {
      const Pack<T, width> mine = w[row];
#pragma unroll
      for (int i = 0; i < width; ++i) add(i, mine[i], mine);
    }
  } else {
#pragma unroll 2
    for (Count row = chunk * default_block + threadIdx.x; row < v.rows; row += step) {
      T elements[group_size];
#pragma unroll
      for (int i = 0; i < group_size; ++i) elements[i] = i < count ? load_once(&v.at(row, first + i)) : 0;
      const Pack<T, width> mine = w[row];
#pragma unroll
      for (int i = 0; i < group_size; ++i) add(i, elements[i], mine);
    }
  }
  store_block_sums(sums, count * width, parts + (chunk * (v.count + width) + first) * width);
}

__global__ void factor_kernel(Projection projection, double noise) {
  const int i = lane_index() / projection.width;
  if (i < projection.width) projection.find_remainder(i, lane_index() % projection.width);
  __syncwarp();
  if (lane_index() == 0) projection.factor(noise);
}

/// W += weight V C, and then W /= R if it `divides`.
template <Scalar T, int width, bool divides>
__global__ void update_kernel(Columns<const T> v, Projection projection, double weight, Pack<T, width>* w,
                              Columns<T> copy) {
  const Count row = thread_index();
  if (row >= v.rows) return;
  projection.width = width;  // so that the compiler knows it
  Pack<T, width> mine = w[row];
  double sums[width] = {};
#pragma unroll 8
  for (int i = 0; i < v.count; ++i) {
    const double element = load_once(&v.at(row, i));
    const auto factors = load_shared(reinterpret_cast<const Pack<double, width>*>(projection.data)[i]);
#pragma unroll
    for (int j = 0; j < width; ++j) sums[j] += element * factors[j];
  }
#pragma unroll
  for (int j = 0; j < width; ++j) {
    sums[j] = mine[j] + weight * sums[j];
    if constexpr (divides) {
#pragma unroll
      for (int k = 0; k < j; ++k) sums[j] -= sums[k] * __ldg(&projection.r(k, j));
      sums[j] *= projection.inverse_pivot(j);
    }
    mine[j] = static_cast<T>(sums[j]);
  }
  w[row] = mine;
#pragma unroll
  for (int j = 0; j < width; ++j) {
    if (j < copy.count) copy.at(row, j) = mine[j];
  }
}

template <Scalar T>
__global__ void combine_kernel(const T* __restrict__ x, T* __restrict__ y, Count size, const Weights* weights,
                               double* parts) {
  const auto [of_x, of_y] = *weights;
  double squares[1] = {};
#pragma unroll 4
  for (Count i = thread_index(); i < size; i += thread_count()) {
    const auto element = static_cast<T>(of_x * x[i] + of_y * y[i]);
    y[i] = element;
    squares[0] += double{element} * element;
  }
  store_block_sums(squares, 1, parts + blockIdx.x);
}

template <Scalar T>
__global__ void randomize_kernel(View<T> x, Random random, Index first) {
  if (const Count i = thread_index(); i < x.size) x.data[i] = static_cast<T>(random.at(first + i).signed_uniform());
}

template <Scalar T>
__global__ void interleave_kernel(Columns<const T> v, T* w) {
  if (const Count i = thread_index(); i < v.rows * v.count) w[i] = v.at(i / v.count, i % v.count);
}

template <Scalar T>
__global__ void scale_kernel(const T* factors, const T* x, View<T> y) {
  if (const Count i = thread_index(); i < y.size) y.data[i] = factors[i] * x[i];
}

template <Scalar T>
__global__ void divide_kernel(Block<T> x, const T* divisors) {
  const Count i = thread_index();
  if (i >= x.rows * x.width) return;
  const T divisor = divisors[i / x.width];
  x.data[i] = divisor == 0 ? 0 : x.data[i] / divisor;
}

template <Scalar T>
__global__ void keep_largest_kernel(Block<const T> x, T* y) {
  const Count i = thread_index();
  if (i >= x.rows) return;
  T largest = y[i];
  for (int j = 0; j < x.width; ++j) largest = fmax(largest, fabs(x.data[i * x.width + j]));
  y[i] = largest;
}

template <Scalar T>
__global__ void copy_columns_kernel(Columns<T> from, Columns<T> to) {
  if (const Count i = thread_index(); i < to.rows * to.count) to.at(i % to.rows, i / to.rows) = from.data[i];
}

__global__ void advance_kernel(LsqrRecurrence* recurrence, LsqrRecurrence::Moment moment) {
  recurrence->advance(moment);
}

template <Scalar T>
class CudaDenseKernels final : public DenseKernels<T> {
 public:
  explicit CudaDenseKernels(Queue queue) : queue_(queue) {}

  void randomize(View<T> x, Random random, Index first) override {
    launch(queue_, x.size, randomize_kernel<T>, x, random, first);
  }

  void interleave(Columns<const T> v, Block<T> w) override {
    launch(queue_, w.elements().size, interleave_kernel<T>, v, w.data);
  }

  void project(Columns<const T> v, Block<const T> w, Projection projection) override {
    const int groups = static_cast<int>(ceil_div(v.count, group_size)) + 1;
    const Count chunks = chunks_for(w.rows, Count{groups} * w.width);  // wide sums take as many more registers
    double* parts = chunks == 1 ? projection.sums().data : this->parts();
    with_pack_size(w.width, [&](auto width) {
      launch(queue_, chunks * groups * default_block, project_kernel<T, width()>, v,
             reinterpret_cast<const Pack<T, width()>*>(w.data), groups, parts);
    });
    if (chunks > 1) add_chunks(chunks, projection.sums());
  }

  void add_combination(Columns<const T> v, Projection projection, double weight, Block<T> w) override {
    update<false>(v, projection, weight, w, {});
  }

  void orthonormalize(Columns<const T> v, Projection projection, Block<T> w, Columns<T> copy) override {
    launch<warp_size>(queue_, warp_size, factor_kernel, projection, gram_noise<T>);
    update<true>(v, projection, -1, w, copy);
  }

  /// In stretches of rows, since a second basis would not fit.
  void rotate(Columns<T> v, View<const T> s, int kept) override {
    const Count stretch = std::max<Count>(1, dense_workspace_bytes / (size_of<T> * kept * warp_size)) * warp_size;
    Buffer<T> rotated(queue_.device, std::min(stretch, v.rows) * kept);
    for (Count first = 0; first < v.rows; first += stretch) {
      const Count rows = std::min(stretch, v.rows - first);
      const Columns<T> product{rotated.data(), rows, rows, kept};
      blas_.multiply<T>({v.data + first, rows, v.stride, v.count}, s.data, product);
      launch(queue_, rows * kept, copy_columns_kernel<T>, product, Columns<T>{v.data + first, rows, v.stride, kept});
    }
  }

  void combine(View<const T> x, View<T> y, const Weights* weights, double* squares) override {
    const Count chunks = chunks_for(y.size);
    launch(queue_, chunks * default_block, combine_kernel<T>, x.data, y.data, y.size, weights, parts());
    if (squares != nullptr) add_chunks(chunks, {squares, 1});
  }

  void scale(View<const T> factors, View<const T> x, View<T> y) override {
    launch(queue_, y.size, scale_kernel<T>, factors.data, x.data, y);
  }

  void divide(Block<T> x, View<const T> divisors) override {
    launch(queue_, x.elements().size, divide_kernel<T>, x, divisors.data);
  }

  void keep_largest(Block<const T> x, View<T> y) override { launch(queue_, x.rows, keep_largest_kernel<T>, x, y.data); }

  void advance(LsqrRecurrence* recurrence, LsqrRecurrence::Moment moment) override {
    launch<1>(queue_, 1, advance_kernel, recurrence, moment);
  }

  Diagonalization jacobi(std::vector<double> a, int n, double tolerance, int most_sweeps) override {
    return cuda::jacobi(queue_, std::move(a), n, tolerance, most_sweeps);
  }

 private:
  /// Room for the sums of several chunks. It stays in one place, so that a Recording may use it.
  double* parts() {
    if (parts_.empty()) parts_ = {queue_.device, blocks_to_fill_a_gpu * group_size};
    return parts_.data();
  }

  void add_chunks(Count chunks, View<double> sums) {
    launch(queue_, sums.size * warp_size, add_chunks_kernel, parts(), chunks, sums);
  }

  template <bool divides>
  void update(Columns<const T> v, Projection projection, double weight, Block<T> w, Columns<T> copy) {
    with_pack_size(w.width, [&](auto width) {
      launch(queue_, w.rows, update_kernel<T, width(), divides>, v, projection, weight,
             reinterpret_cast<Pack<T, width()>*>(w.data), copy);
    });
  }

  Queue queue_;
  Blas blas_{queue_.stream};
  Buffer<double> parts_;
};

}  // namespace

template <Scalar T>
std::unique_ptr<DenseKernels<T>> make_dense_kernels(Queue queue) {
  return std::make_unique<CudaDenseKernels<T>>(queue);
}

DSPMV_INSTANTIATE(make_dense_kernels);

}  // namespace dspmv::cuda
