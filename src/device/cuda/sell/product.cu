// The product with slices, a warp for each. It moves the format, x and y once, and x again where it misses the caches.

#include <cuda_pipeline.h>

#include "device/cuda/sell/product.hpp"
#include "device/cuda/sell/slice_product.cuh"

namespace dspmv::cuda {
namespace {

using sell::Arrays;
using sell::Product;
using sell::Slice;

constexpr int group_block = 1024;
constexpr int plain_block = 128;
constexpr int plain_warps = plain_block / warp_size;
constexpr int share = 2 * plain_warps;  // slices; with more, the parts of x and y in use outgrow L2

/// By a shuffle, from which the compiler learns that the lanes agree.
__device__ int warp_in_block() {
  return __shfl_sync(whole_warp, static_cast<int>(threadIdx.x / warp_size), 0);
}

/// A short slice would wait for memory three times in a row: for its record, for x and for y. So one thread asks for
/// what the slices of its block, up to `end`, are sure to need.
template <Scalar T, int size>
__device__ void prefetch_share(const Arrays<T>& a, const Slice& first, const Slice& end,
                               const Operands<T, size>& operands, bool is_square) {
  const auto prefetch_rows = [&](LocalIndex from, int rows) {
    const Count count = Count{min(rows, a.rows - from)} * operands.packs;
    if (is_square) prefetch(&operands.x_at(from), count);
    if (operands.epilogue.beta != 0) prefetch(operands.y + Count{from} * operands.packs, count);
  };
  if (end.placement == sell::RowPlacement::sorted && end.target != first.target) {
    prefetch_rows(end.target, sell::window_rows);
  }

  const sell::Indexing indexing = sell::Encoding::numbered(first.encoding).indexing;
  if (indexing == sell::Indexing::full) return;  // scattered gathers leave L2 no time to spare
  prefetch(a.template section<std::byte>(first, 0), Count{end.record - first.record} * Slice::record_unit);
  if (first.placement != sell::RowPlacement::in_order) return;
  if (indexing == sell::Indexing::run) prefetch(a.values_of(first), Count{end.values - first.values} * sell::lanes);
  prefetch_rows(first.target, share * sell::lanes);
}

/// A block takes `share` slices for `sharers` Packs of X. Those with the same slices are neighbours, so that all but
/// one find them in the cache.
template <Scalar T, int size, typename Tiling, int resident>
__global__ void __launch_bounds__(plain_block, resident)
    multiply_kernel(Arrays<T> a, const T* source, Operands<T, size> operands, T* piece_sums, bool is_square) {
  using Value = Pack<T, size>;
  if constexpr (size * Tiling::sharers == 1) operands.packs = 1;  // so that the compiler knows it
  const unsigned passes = (operands.packs + Tiling::sharers - 1) / Tiling::sharers;
  const auto first = static_cast<int>(blockIdx.x / passes) * share;
  const int end = min(first + share, a.slice_count);
  int i = first + warp_in_block();
  PendingSlice next(a.slices + min(i, end - 1));
  if (i == first && end < a.slice_count && blockIdx.x % passes == 0) {
    const Slice after = PendingSlice(a.slices + end).get();
    const Slice mine = next.get();
    if (lane_index() == 0) prefetch_share(a, mine, after, operands, is_square);
  }

  const auto wanted = static_cast<int>(blockIdx.x % passes * Tiling::sharers + threadIdx.x % Tiling::sharers);
  const int pack = min(wanted, operands.packs - 1);
  operands.select(pack);
  const FarSource<Value> x{reinterpret_cast<const Value*>(source) + pack, operands.packs};
  while (i < end) {
    const Slice slice = next.get();
    i += plain_warps;
    next = PendingSlice(a.slices + min(i, end - 1));
    multiply_slice<Tiling>(a, slice, x, operands, reinterpret_cast<Value*>(piece_sums) + pack, wanted != pack);
  }
}

/// A block for each group, whose warps draw its slices as they come free.
template <Scalar T>
__global__ void __launch_bounds__(group_block, 1)
    multiply_groups_kernel(Arrays<T> a, const Group* groups, const T* source, Operands<T, 1> operands, T* piece_sums) {
  using Value = Pack<T, 1>;
  extern __shared__ int4 memory[];
  __shared__ int drawn;
  operands.packs = 1;
  const Group group = groups[blockIdx.x];
  const int end = groups[blockIdx.x + 1].first_slice;
  auto* held = reinterpret_cast<Value*>(memory);
  for (auto k = static_cast<int>(threadIdx.x); k < group.columns; k += group_block) {
    __pipeline_memcpy_async(held + k, source + group.first_column + k, sizeof(T));
  }
  __pipeline_commit();
  int i = group.first_slice + warp_in_block();
  PendingSlice next(a.slices + min(i, a.slice_count - 1));
  if (threadIdx.x == 0) drawn = group.first_slice + group_block / warp_size;
  __pipeline_wait_prior(0);
  __syncthreads();

  const HeldSource<Value> x{reinterpret_cast<const Value*>(source), held, group.first_column,
                            static_cast<unsigned>(group.columns)};
  while (i < end) {
    const Slice slice = next.get();
    if (lane_index() == 0) i = atomicAdd(&drawn, 1);
    i = __shfl_sync(whole_warp, i, 0);
    next = PendingSlice(a.slices + min(i, end - 1));
    multiply_slice<Tiling<Value, 1, 8, 8>>(a, slice, x, operands, reinterpret_cast<Value*>(piece_sums), false);
  }
}

/// A warp for each element of a long row of Y.
template <Scalar T>
__global__ void add_pieces_kernel(View<const sell::LongRow> long_rows, const T* piece_sums, T alpha, Block<T> y) {
  const Count i = warp_index() / y.width;
  const Count vector = warp_index() % y.width;
  if (i >= long_rows.size) return;
  const int end = long_rows.data[i + 1].first_piece;
  double sum = 0;
#pragma unroll 8
  for (Count piece = long_rows.data[i].first_piece + lane_index(); piece < end; piece += warp_size) {
    sum += piece_sums[piece * y.width + vector];
  }
  sum = warp_sum(sum);
  if (lane_index() == 0) y.data[Count{long_rows.data[i].row} * y.width + vector] += alpha * static_cast<T>(sum);
}

/// The registers for what a Tiling has on its way leave room for `resident` blocks on a multiprocessor.
template <typename Tiling, int resident, Scalar T>
void launch_shares(Queue queue, const Arrays<T>& a, const Product<T>& product) {
  constexpr int size = sizeof(typename Tiling::Value) / sizeof(T);
  const Operands<T, size> operands(product.x, product.y, product.epilogue);
  const Count blocks = ceil_div(a.slice_count, share) * ceil_div(operands.packs, Tiling::sharers);
  launch<plain_block>(queue, blocks * plain_block, multiply_kernel<T, size, Tiling, resident>, a, product.source.data,
                      operands, product.piece_sums, product.x.rows == product.y.rows);
}

template <Scalar T>
void launch_groups(Queue queue, Arrays<T> a, const Groups& groups, const Product<T>& product) {
  a.slices = groups.slices.data();
  check(cudaFuncSetAttribute(multiply_groups_kernel<T>, cudaFuncAttributeMaxDynamicSharedMemorySize, groups.held_bytes),
        "asking for shared memory");
  launch_sharing<group_block>(queue, (groups.list.size() - 1) * group_block, groups.held_bytes,
                              multiply_groups_kernel<T>, a, groups.list.data(), product.source.data,
                              Operands<T, 1>(product.x, product.y, product.epilogue), product.piece_sums);
}

}  // namespace

template <Scalar T>
void multiply_slices(Queue queue, const Arrays<T>& a, const Groups& groups, const Product<T>& product) {
  constexpr int wide = 16 / sizeof(T);
  const int width = product.x.width;
  if (width % 8 == 0) {
    launch_shares<Tiling<Pack<T, wide>, 8 / wide, 3, 1>, 8>(queue, a, product);
  } else if (width % 4 == 0) {
    launch_shares<Tiling<Pack<T, wide>, 4 / wide, 2, 2>, 10>(queue, a, product);
  } else if (width > 1) {
    launch_shares<Tiling<Pack<T, 1>, 4, 2, 1>, 8>(queue, a, product);
  } else if (groups.list.empty()) {
    launch_shares<Tiling<Pack<T, 1>, 1, 6, 6>, by_precision<T>(12, 10)>(queue, a, product);
  } else {
    launch_groups(queue, a, groups, product);
  }
}

template <Scalar T>
void add_pieces(Queue queue, View<const sell::LongRow> long_rows, const Product<T>& product) {
  launch(queue, long_rows.size * product.y.width * warp_size, add_pieces_kernel<T>, long_rows, product.piece_sums,
         product.epilogue.alpha, product.y);
}

DSPMV_INSTANTIATE(multiply_slices);
DSPMV_INSTANTIATE(add_pieces);

}  // namespace dspmv::cuda
