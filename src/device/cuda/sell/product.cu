// The product with slices, a warp for each. It moves the format, x and y once, and x again where it misses the caches.

#include <cuda_pipeline.h>

#include "core/bits.hpp"
#include "device/cuda/sell/product.hpp"
#include "device/cuda/sell/slice_product.cuh"
#include "device/cuda/sums.cuh"

namespace dspmv::cuda {
namespace {

using sell::Arrays;
using sell::Product;
using sell::Slice;

constexpr int plain_block = 128;
constexpr int plain_warps = plain_block / warp_size;
constexpr int warps_of_a_gpu = 6000;  // about as many as a large one runs at once

/// For one vector, with so many entries on their way.
template <Scalar T, int entries>
using VectorTiling = Tiling<Pack<T, 1>, 1, entries, entries>;

/// By a shuffle, from which the compiler learns that the lanes agree.
__device__ int warp_in_block() {
  return __shfl_sync(whole_warp, static_cast<int>(threadIdx.x / warp_size), 0);
}

/// A short slice would wait for memory three times in a row: for its record, for x and for y. So one thread asks for
/// what the slices of its block, up to `end`, are sure to need.
template <Scalar T, int size>
__device__ void prefetch_share(const Arrays<T>& a, const Slice& first, const Slice& end, int share,
                               const Operands<T, size>& operands, bool is_square) {
  const auto prefetch_rows = [&](LocalIndex from, int rows) {
    const Count count = Count{min(rows, a.rows - from)} * operands.packs;
    if (is_square) prefetch(&operands.x_at(from), count);
    if (operands.epilogue.beta != 0) prefetch(operands.y + Count{from} * operands.packs, count);
  };
  if (end.placement == sell::RowPlacement::sorted && end.target != first.target) {
    prefetch_rows(end.target, sell::window_rows);
  }

  const sell::Indexing indexing = sell::encoding_numbered(first.encoding).indexing;
  if (indexing == sell::Indexing::full) return;  // scattered gathers leave L2 no time to spare
  prefetch(record_of(a, first), Count{end.record - first.record} * sell::record_unit);
  if (first.placement != sell::RowPlacement::in_order) return;
  if (indexing == sell::Indexing::run) prefetch(values_of(a, first), Count{end.values - first.values} * sell::lanes);
  prefetch_rows(first.target, share * sell::lanes);
}

/// By a warp. Brings the end of a slice's record into L1, so that its later steps wait only for x. No instruction
/// prefetches into L1, but an asynchronous copy passes through it. So each lane copies a word that nothing reads.
template <Scalar T>
__device__ void touch_record(const Arrays<T>& a, const Slice& slice) {
  constexpr int sector = 32;
  __shared__ unsigned unread[plain_block];
  const int table = sections_of(slice, sell::encoding_numbered(slice.encoding), a.common_table).table;
  const int place = max(0, (table - 1) / sector - lane_index()) * sector;
  if (table > 4 * sector) {  // or it costs more than it saves
    __pipeline_memcpy_async(unread + threadIdx.x, record_of(a, slice) + place, sizeof(unsigned));
  }
  __pipeline_commit();
}

/// A block takes `share` slices for `sharers` Packs of X. Those with the same slices are neighbours, so that all but
/// one find them in the cache.
template <Scalar T, int size, typename Tiling, int resident>
__global__ void __launch_bounds__(plain_block, resident)
    multiply_kernel(Arrays<T> a, const T* source, Operands<T, size> operands, T* piece_sums, int share,
                    bool is_square) {
  using Value = Pack<T, size>;
  await_earlier_kernels();
  if constexpr (size * Tiling::sharers == 1) operands.packs = 1;  // so that the compiler knows it
  const unsigned passes = (operands.packs + Tiling::sharers - 1) / Tiling::sharers;
  const auto first = static_cast<int>(blockIdx.x / passes) * share;
  const int end = min(first + share, a.slice_count);
  int i = first + warp_in_block();
  PendingSlice next(a.slices + min(i, end - 1));
  if (i == first && end < a.slice_count && blockIdx.x % passes == 0) {
    const Slice after = PendingSlice(a.slices + end).get();
    const Slice mine = next.get();
    if (lane_index() == 0) prefetch_share(a, mine, after, share, operands, is_square);
  }

  const auto wanted = static_cast<int>(blockIdx.x % passes * Tiling::sharers + threadIdx.x % Tiling::sharers);
  const int pack = min(wanted, operands.packs - 1);
  operands.select(pack);
  const FarSource<Value> x{reinterpret_cast<const Value*>(source) + pack, operands.packs};
  while (i < end) {
    const Slice slice = next.get();
    i += plain_warps;
    next = PendingSlice(a.slices + min(i, end - 1));
    if (slots_of(slice) > Tiling::loaded) touch_record(a, slice);
    multiply_slice<Tiling>(a, slice, x, operands, reinterpret_cast<Value*>(piece_sums) + pack, wanted != pack);
    __pipeline_wait_prior(0);
  }
}

/// A block for each group, whose warps draw its slices as they come free.
template <Scalar T, int group_block = tuning_for<T>.group_threads>
__global__ void __launch_bounds__(group_block, 1)
    multiply_groups_kernel(Arrays<T> a, const Group* groups, const T* source, Operands<T, 1> operands, T* piece_sums) {
  using Value = Pack<T, 1>;
  extern __shared__ int4 memory[];
  __shared__ int drawn;
  await_earlier_kernels();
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
    multiply_slice<VectorTiling<T, tuning_for<T>.group_entries>>(a, slice, x, operands,
                                                                 reinterpret_cast<Value*>(piece_sums), false);
  }
}

/// A thread for each element of a long row of Y. The whole warp helps with each that has many pieces, in turn.
/// Without the bounds, the compiler would save registers by waiting for one load at a time.
template <Scalar T>
__global__ void __launch_bounds__(plain_block, 6)
    add_pieces_kernel(View<const sell::LongRow> long_rows, const T* piece_sums, T alpha, Block<T> y) {
  constexpr int few = 8;
  await_earlier_kernels();
  // Long rows often lie together, so those of a warp are far apart.
  const Count element = lane_index() * (thread_count() / warp_size) + warp_index();
  const Count i = min(element / y.width, long_rows.size);
  const sell::LongRow mine = long_rows.data[i];
  const int pieces = i < long_rows.size ? long_rows.data[i + 1].first_piece - mine.first_piece : 0;
  const Count first = Count{mine.first_piece} * y.width + element % y.width;
  Accumulator<T> sum = 0;
  load_in_batches<few>(
      0, 1, pieces <= few ? pieces : 0, [&](Count piece) { return piece_sums[first + piece * y.width]; },
      [&](Count /*piece*/, T part) { sum += part; });
  for (unsigned waiting = __ballot_sync(whole_warp, pieces > few); waiting != 0; waiting &= waiting - 1) {
    const int owner = lowest_one(waiting);
    const Accumulator<T> whole = sum_of_chunks(piece_sums + __shfl_sync(whole_warp, first, owner),
                                               __shfl_sync(whole_warp, pieces, owner), y.width);
    if (lane_index() == owner) sum = whole;
  }
  if (pieces > 0) y.data[Count{mine.row} * y.width + element % y.width] += alpha * static_cast<T>(sum);
}

/// The registers for what a Tiling has on its way leave room for `resident` blocks on a multiprocessor.
template <typename Tiling, int resident, Scalar T>
void launch_shares(Queue queue, const Arrays<T>& a, const Product<T>& product) {
  constexpr int size = sizeof(typename Tiling::Value) / sizeof(T);
  const Operands<T, size> operands(product.x, product.y, product.epilogue);
  // A second slice for each warp hides some waits. With more, or with several vectors, the parts of X and Y in use
  // outgrow the caches.
  const bool has_warps_to_spare = a.slice_count < warps_of_a_gpu;
  const int share = (has_warps_to_spare || product.x.width > 1 ? 1 : 2) * plain_warps;
  const Count blocks = ceil_div(a.slice_count, share) * ceil_div(operands.packs, Tiling::sharers);
  launch(queue, early(grid_of(blocks, plain_block)), multiply_kernel<T, size, Tiling, resident>, a, product.source.data,
         operands, product.piece_sums, share, product.x.rows == product.y.rows);
}

template <Scalar T>
void launch_for_block(Queue queue, const Arrays<T>& a, const Product<T>& product) {
  constexpr int wide = in_widest_load<T>;
  const int width = product.x.width;
  if constexpr (RealScalar<T>) {
    if (width == 2) return launch_shares<Tiling<Pack<T, 2>, 1, 4, 4>, 9>(queue, a, product);  // a complex vector
    if (width % 8 == 0) return launch_shares<Tiling<Pack<T, wide>, 8 / wide, 3, 1>, 8>(queue, a, product);
  }
  if constexpr (wide > 1) {
    if (width % 4 == 0) return launch_shares<Tiling<Pack<T, wide>, 4 / wide, 4, 4>, 8>(queue, a, product);
  }
  launch_shares<Tiling<Pack<T, 1>, 4, 2, 1>, wide == 1 ? 6 : 8>(queue, a, product);
}

template <Scalar T>
void launch_groups(Queue queue, Arrays<T> a, const Groups& groups, const Product<T>& product) {
  a.slices = groups.slices.data();
  launch(queue, early(grid_of(groups.list.size() - 1, tuning_for<T>.group_threads, groups.held_bytes)),
         multiply_groups_kernel<T>, a, groups.list.data(), product.source.data,
         Operands<T, 1>(product.x, product.y, product.epilogue), product.piece_sums);
}

}  // namespace

template <Scalar T>
void multiply_slices(Queue queue, const Arrays<T>& a, const Groups& groups, const Product<T>& product) {
  if (product.x.width > 1) {
    launch_for_block(queue, a, product);
  } else if (groups.list.empty()) {
    launch_shares<VectorTiling<T, tuning_for<T>.entries>, tuning_for<T>.resident_blocks>(queue, a, product);
  } else {
    launch_groups(queue, a, groups, product);
  }
}

template <Scalar T>
void add_pieces(Queue queue, View<const sell::LongRow> long_rows, const Product<T>& product) {
  // While the GPU has warps to spare, each gets only one element.
  const Count elements = long_rows.size * product.y.width;
  const Count warps = std::max(ceil_div(elements, warp_size), std::min<Count>(elements, warps_of_a_gpu));
  launch(queue, early(grid_of(ceil_div(warps, plain_warps), plain_block)), add_pieces_kernel<T>, long_rows,
         product.piece_sums, product.epilogue.alpha, product.y);
}

DSPMV_INSTANTIATE(multiply_slices);
DSPMV_INSTANTIATE(add_pieces);

}  // namespace dspmv::cuda
