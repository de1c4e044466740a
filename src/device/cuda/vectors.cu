// Packing and reductions.

#include <numeric>

#include <cub/block/block_reduce.cuh>

#include "device/cuda/launch.cuh"
#include "device/cuda/operations.hpp"
#include "device/kernels.hpp"

namespace dspmv::cuda {
namespace {

/// Where element i of a packed block lies in the whole one.
__device__ Count place_of(Count i, const LocalIndex* places, int width) {
  return Count{places[i / width]} * width + i % width;
}

/// Each row is `packs` Values.
template <typename Value>
__global__ void gather_kernel(const Value* x, int packs, const LocalIndex* places, View<Value> packed) {
  if (const Count i = thread_index(); i < packed.size) packed.data[i] = x[place_of(i, places, packs)];
}

template <Scalar T>
__global__ void scatter_add_kernel(View<const T> packed, const LocalIndex* places, Block<T> y) {
  if (const Count i = thread_index(); i < packed.size) y.data[place_of(i, places, y.width)] += packed.data[i];
}

template <typename Term, typename Combine>
__global__ void reduce_kernel(Count size, Term term, Combine combine, double* block_results) {
  using BlockReduce = cub::BlockReduce<double, default_block>;
  __shared__ BlockReduce::TempStorage storage;
  double result = 0;
  for (Count i = thread_index(); i < size; i += thread_count()) result = combine(result, term(i));
  result = BlockReduce(storage).Reduce(result, combine);
  if (threadIdx.x == 0) block_results[blockIdx.x] = result;
}

/// Combines terms that are not negative. The grid depends on the size alone, which fixes the order.
template <typename Term, typename Combine>
double reduce(Queue queue, Count size, Term term, Combine combine) {
  constexpr Count most_blocks = reduction_bytes / size_of<double>;
  Buffer<double> results(queue.device, std::min(most_blocks, ceil_div(size, default_block)));
  launch(queue, results.size() * default_block, reduce_kernel<Term, Combine>, size, term, combine, results.data());
  const std::vector<double> host = download(queue.device, results.view());
  return std::accumulate(host.begin(), host.end(), 0.0, combine);
}

struct Add {
  __host__ __device__ double operator()(double a, double b) const { return a + b; }
};

struct Larger {
  __host__ __device__ double operator()(double a, double b) const { return larger_or_nan(a, b); }
};

template <Scalar T>
struct Magnitude {
  const T* x;
  __device__ double operator()(Count i) const { return magnitude(Wide<T>(x[i])); }
};

template <Scalar T>
struct ScaledSquare {
  const T* x;
  double scale;
  __device__ double operator()(Count i) const { return squared_magnitude(scale * x[i]); }
};

struct RowLength {
  const Count* starts;
  __device__ double operator()(Count row) const { return static_cast<double>(starts[row + 1] - starts[row]); }
};

}  // namespace

template <Scalar T>
void gather(Queue queue, Block<const T> x, View<const LocalIndex> places, Block<T> packed) {
  with_pack_size(x.width, [&](auto size) {
    using Value = Pack<T, size()>;
    const View<Value> packs{reinterpret_cast<Value*>(packed.data), packed.elements().size / size()};
    launch(queue, packs.size, gather_kernel<Value>, reinterpret_cast<const Value*>(x.data), x.width / size(),
           places.data, packs);
  });
}

template <Scalar T>
void scatter_add(Queue queue, Block<const T> packed, View<const LocalIndex> places, Block<T> y) {
  launch(queue, packed.elements().size, scatter_add_kernel<T>, packed.elements(), places.data, y);
}

template <Scalar T>
double largest_magnitude(Queue queue, View<const T> x) {
  return reduce(queue, x.size, Magnitude<T>{x.data}, Larger{});
}

template <Scalar T>
double sum_of_squares(Queue queue, View<const T> x, double scale) {
  return reduce(queue, x.size, ScaledSquare<T>{x.data, scale}, Add{});
}

template <Scalar T>
Count longest_row(Queue queue, const DeviceCsr<T>& a) {
  return static_cast<Count>(reduce(queue, a.rows, RowLength{a.starts.data()}, Larger{}));
}

DSPMV_INSTANTIATE(gather);
DSPMV_INSTANTIATE(scatter_add);
DSPMV_INSTANTIATE(largest_magnitude);
DSPMV_INSTANTIATE(sum_of_squares);
DSPMV_INSTANTIATE(longest_row);

}  // namespace dspmv::cuda
