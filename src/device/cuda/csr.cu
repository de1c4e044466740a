// CSR that stays balanced however uneven the rows are: each warp takes a tile with the same number of entries.
//
// A warp walks its tile in steps, in which each lane takes a few consecutive entries. One bit per entry marks the
// ends of rows, and a segmented scan joins the parts of rows that cross lanes. The first row to end in a tile may have
// begun in earlier ones, so a second kernel adds up its parts, in a fixed order and without atomics.
//
// A product moves sizeof(T) + 4.125 bytes per entry, x and y, and 4 bytes per row if any row is empty.

#include <cub/device/device_partition.cuh>
#include <thrust/iterator/counting_iterator.h>

#include "core/bisect.hpp"
#include "core/bits.hpp"
#include "device/cuda/launch.cuh"
#include "device/cuda/operations.hpp"

namespace dspmv::cuda {
namespace {

using EndBits = std::uint8_t;  // one lane's entries in a step

constexpr int per_lane = 8;
constexpr int step_size = per_lane * warp_size;
constexpr int multiply_block = 512;  // large, so that the warps that share an L1 cache have neighbouring rows
constexpr int resident_blocks = 2;

/// Long tiles leave less to the second kernel, but a small matrix needs short ones to occupy a whole GPU.
Count tile_size_for(Count entries) {
  constexpr Count enough_tiles = 4096;
  constexpr Count most_steps = 8;
  return step_size * std::clamp<Count>(entries / (step_size * enough_tiles), 1, most_steps);
}

/// Rows are counted without the empty ones; such a number is an ordinal.
struct Tile {
  LocalIndex first_ordinal;  ///< Of the first row that ends in this tile or later.
  LocalIndex origin;         ///< The tile in which that row begins.
};

template <Scalar T>
struct Tiled {
  Count entries;
  Count tile_size;
  Count tile_count;
  LocalIndex rows;
  LocalIndex filled_rows;
  const LocalIndex* row_order;  ///< The rows with entries, then the empty ones; null if none is empty.
  const LocalIndex* columns;
  const T* values;
  const EndBits* ends;
  Tile* tiles;  ///< With one more for the end.

  __device__ LocalIndex row(Count ordinal) const {
    return row_order != nullptr ? row_order[ordinal] : static_cast<LocalIndex>(ordinal);
  }
};

/// What tiles leave to the second kernel. The tiles of one Pack of a block come together.
template <Scalar T, int size>
struct CarryOuts {
  Pack<T, size>* heads;  ///< Each tile's sum up to its first row end.
  Pack<T, size>* tails;  ///< Each tile's sum after its last row end, or all of it if it has none.
};

/// This warp's number among those that have its Pack, to which `operands` and `carry_outs` are narrowed. The warps that
/// share entries are neighbours, so that all but one find them in the cache.
template <bool is_block, Scalar T, int size>
__device__ Count take_share(Count tile_count, Operands<T, size>& operands, CarryOuts<T, size>& carry_outs) {
  if constexpr (!is_block) operands.packs = 1;  // so that the compiler knows it
  const int pack = static_cast<int>(warp_index() % operands.packs);
  operands.select(pack);
  carry_outs = {carry_outs.heads + pack * tile_count, carry_outs.tails + pack * tile_count};
  return warp_index() / operands.packs;
}

/// Stores every whole step lane by lane, so that a warp's loads are coalesced. The ragged last step stays as it is.
template <typename Element>
__global__ void interleave_kernel(Element* elements, Count whole_steps) {
  if (warp_index() >= whole_steps) return;
  Element* step = elements + warp_index() * step_size;
  Element mine[per_lane];
  for (int k = 0; k < per_lane; ++k) mine[k] = step[lane_index() * per_lane + k];
  __syncwarp();
  for (int k = 0; k < per_lane; ++k) step[k * warp_size + lane_index()] = mine[k];
}

__global__ void mark_ends_kernel(const Count* starts, LocalIndex rows, unsigned* ends) {
  const Count row = thread_index();
  if (row >= rows || starts[row] == starts[row + 1]) return;
  const Count last = starts[row + 1] - 1;
  atomicOr(&ends[last / 32], 1U << (last % 32));
}

template <Scalar T>
__global__ void describe_tiles_kernel(Tiled<T> a, const Count* starts) {
  const Count tile = thread_index();
  if (tile > a.tile_count) return;
  const auto low = static_cast<LocalIndex>(
      bisect(a.filled_rows, [&](Count i) { return starts[a.row(i) + 1] <= tile * a.tile_size; }));
  a.tiles[tile] = {low, static_cast<LocalIndex>(low < a.filled_rows ? starts[a.row(low)] / a.tile_size : tile)};
}

/// This lane's products in the step that starts at entry `first`.
template <Scalar T, int size>
__device__ void load_products(const Tiled<T>& a, Count first, const Operands<T, size>& operands,
                              Pack<T, size> (&products)[per_lane]) {
  if (first + step_size <= a.entries) {
    LocalIndex columns[per_lane];
    T values[per_lane];
    const Count at = first + lane_index();
#pragma unroll
    for (int k = 0; k < per_lane; ++k) columns[k] = load_once(a.columns + at + k * warp_size);
#pragma unroll
    for (int k = 0; k < per_lane; ++k) values[k] = load_once(a.values + at + k * warp_size);
#pragma unroll
    for (int k = 0; k < per_lane; ++k) products[k] = values[k] * load_shared(operands.x_at(columns[k]));
  } else {
    const Count at = first + lane_index() * per_lane;
#pragma unroll
    for (int k = 0; k < per_lane; ++k) {
      products[k] = at + k < a.entries ? a.values[at + k] * operands.x_at(a.columns[at + k]) : Pack<T, size>{};
    }
  }
}

/// Adds to each lane's `sum` those of the lanes below it, back to the nearest one that `is_start`.
template <Scalar T, int size>
__device__ Pack<T, size> segmented_scan(Pack<T, size> sum, bool is_start) {
  const unsigned starts = (__ballot_sync(whole_warp, is_start) | 1U) << (warp_size - 1 - lane_index());
  const int reach = __clz(static_cast<int>(starts));
#pragma unroll
  for (int distance = 1; distance < warp_size; distance *= 2) {
    const auto below = shuffled(sum, [&](T element) { return __shfl_up_sync(whole_warp, element, distance); });
    if (distance <= reach) sum += below;
  }
  return sum;
}

/// The sum of `count` over the lanes below this one. It is at most per_lane, so a few votes beat a scan.
__device__ int count_below(int count) {
  int total = 0;
#pragma unroll
  for (int bit = 1; bit <= per_lane; bit *= 2) {
    total += bit * __popc(__ballot_sync(whole_warp, count & bit) & lanes_below());
  }
  return total;
}

template <Scalar T, int size, bool is_block>
__global__ void __launch_bounds__(multiply_block, size == 1 ? resident_blocks : 1)
    multiply_tiles_kernel(Tiled<T> a, Operands<T, size> operands, CarryOuts<T, size> carry_outs) {
  using Sum = Pack<T, size>;
  const Count tile = take_share<is_block>(a.tile_count, operands, carry_outs);
  if (tile >= a.tile_count) return;
  const LocalIndex first_ordinal = a.tiles[tile].first_ordinal;
  const Count tile_end = min((tile + 1) * a.tile_size, a.entries);

  LocalIndex step_ordinal = first_ordinal;
  Sum carry{};  // of the row that is open when a step begins
  for (Count first = tile * a.tile_size; first < tile_end; first += step_size) {
    const unsigned ends = load_once(a.ends + first / per_lane + lane_index());
    Sum sums[per_lane];
    load_products(a, first, operands, sums);

    Sum open = lane_index() == 0 ? carry : Sum{};
#pragma unroll
    for (int k = 0; k < per_lane; ++k) {
      sums[k] += open;
      open = (ends >> k & 1) != 0 ? Sum{} : sums[k];
    }
    open = segmented_scan(open, ends != 0);
    carry = shuffled(open, [](T element) { return __shfl_sync(whole_warp, element, warp_size - 1); });
    Sum inherited = shuffled(open, [](T element) { return __shfl_up_sync(whole_warp, element, 1); });
    if (lane_index() == 0) inherited = {};

    LocalIndex ordinal = step_ordinal + count_below(__popc(ends));
#pragma unroll
    for (int k = 0; k < per_lane; ++k) {
      if ((ends >> k & 1) == 0) continue;
      if (ordinal == first_ordinal) {
        carry_outs.heads[tile] = sums[k] + inherited;
      } else {
        operands.store(a.row(ordinal), sums[k] + inherited);
      }
      inherited = {};
      ++ordinal;
    }
    step_ordinal = __shfl_sync(whole_warp, ordinal, warp_size - 1);
  }
  if (lane_index() == 0) carry_outs.tails[tile] = carry;
}

/// Thread i finishes the first row that ends in tile i, and the i-th empty row.
template <Scalar T, int size, bool is_block>
__global__ void finish_rows_kernel(Tiled<T> a, Operands<T, size> operands, CarryOuts<T, size> carry_outs) {
  const Count i = take_share<is_block>(a.tile_count, operands, carry_outs) * warp_size + lane_index();
  if (i < a.rows - a.filled_rows) operands.store(a.row(a.filled_rows + i), {});

  const bool has_end = i < a.tile_count && a.tiles[i].first_ordinal < a.tiles[i + 1].first_ordinal;
  const Count origin = has_end ? a.tiles[i].origin : i;
  const bool is_long = i - origin > warp_size / 4;
  Pack<T, size> sum{};
  for (Count tile = is_long ? i : origin; tile < i; ++tile) sum += carry_outs.tails[tile];

  // The whole warp helps with each long row in turn.
  for (unsigned waiting = __ballot_sync(whole_warp, is_long); waiting != 0; waiting &= waiting - 1) {
    const int owner = lowest_one(waiting);
    const Count last = i - lane_index() + owner;
    Pack<T, size> part{};
#pragma unroll 8
    for (Count tile = __shfl_sync(whole_warp, origin, owner) + lane_index(); tile < last; tile += warp_size) {
      part += carry_outs.tails[tile];
    }
    part = shuffled(part, [](T element) { return warp_sum(element); });
    if (lane_index() == owner) sum = part;
  }
  if (has_end) operands.store(a.row(a.tiles[i].first_ordinal), sum + carry_outs.heads[i]);
}

struct HasEntries {
  const Count* starts;
  __device__ bool operator()(LocalIndex row) const { return starts[row] < starts[row + 1]; }
};

/// Takes over the arrays of the CSR, so it needs hardly any more memory than that did.
template <Scalar T>
class CsrMatrix final : public LocalMatrix<T> {
 public:
  CsrMatrix(Queue queue, DeviceCsr<T> a)
      : queue_(queue),
        rows_(a.rows),
        columns_(std::move(a.columns)),
        values_(std::move(a.values)),
        ends_(queue.device, ceil_div(values_.size(), step_size) * (step_size / 32)),
        tiles_(queue.device, ceil_div(values_.size(), tile_size_for(values_.size())) + 1) {
    order_rows(a.starts.data());
    queue.device.clear(ends_.data(), ends_.bytes());
    launch(queue, rows_, mark_ends_kernel, a.starts.data(), rows_, ends_.data());
    launch(queue, tiles_.size(), describe_tiles_kernel<T>, tiled(), a.starts.data());
    const Count whole_steps = values_.size() / step_size;
    launch(queue, whole_steps * warp_size, interleave_kernel<LocalIndex>, columns_.data(), whole_steps);
    launch(queue, whole_steps * warp_size, interleave_kernel<T>, values_.data(), whole_steps);
  }

  [[nodiscard]] std::string_view format() const override { return name_of(Format::csr); }
  [[nodiscard]] Count bytes() const override {
    return columns_.bytes() + values_.bytes() + ends_.bytes() + row_order_.bytes() + tiles_.bytes();
  }

  void reserve(int width) override {
    if (const Count needed = 2 * (tiles_.size() - 1) * width; carry_outs_.size() < needed) {
      carry_outs_ = {queue_.device, needed};
    }
  }

  void multiply(Block<const T> x, Block<T> y, Epilogue<T> epilogue) override {
    const Tiled<T> a = tiled();
    reserve(x.width);
    const Count finishing_warps = ceil_div(std::max<Count>(a.tile_count, rows_ - filled_rows_), warp_size);
    with_operands<block_width>(x, y, epilogue, [&]<int size>(Operands<T, size> operands, auto is_block) {
      auto* heads = reinterpret_cast<Pack<T, size>*>(carry_outs_.data());
      const CarryOuts<T, size> carry_outs{heads, heads + a.tile_count * operands.packs};
      const Count threads_per_share = Count{operands.packs} * warp_size;
      launch<multiply_block>(queue_, a.tile_count * threads_per_share, multiply_tiles_kernel<T, size, is_block()>, a,
                             operands, carry_outs);
      launch(queue_, finishing_warps * threads_per_share, finish_rows_kernel<T, size, is_block()>, a, operands,
             carry_outs);
    });
  }

 private:
  void order_rows(const Count* starts) {
    if (rows_ == 0) return;
    row_order_ = Buffer<LocalIndex>(queue_.device, rows_);
    Buffer<LocalIndex> filled(queue_.device, 1);
    with_workspace(queue_, [&](void* workspace, std::size_t& size) {
      return cub::DevicePartition::If(workspace, size, thrust::counting_iterator<LocalIndex>(0), row_order_.data(),
                                      filled.data(), rows_, HasEntries{starts}, queue_.stream);
    });
    filled_rows_ = download_one(queue_.device, filled.data());
    if (filled_rows_ == rows_) row_order_ = {};
  }

  Tiled<T> tiled() {
    return {.entries = values_.size(),
            .tile_size = tile_size_for(values_.size()),
            .tile_count = tiles_.size() - 1,
            .rows = rows_,
            .filled_rows = filled_rows_,
            .row_order = row_order_.data(),
            .columns = columns_.data(),
            .values = values_.data(),
            .ends = reinterpret_cast<const EndBits*>(ends_.data()),
            .tiles = tiles_.data()};
  }

  Queue queue_;
  LocalIndex rows_;
  LocalIndex filled_rows_ = 0;
  Buffer<LocalIndex> row_order_;
  Buffer<LocalIndex> columns_;
  Buffer<T> values_;
  Buffer<unsigned> ends_;
  Buffer<Tile> tiles_;
  Buffer<T> carry_outs_;
};

}  // namespace

template <Scalar T>
std::unique_ptr<LocalMatrix<T>> make_csr(Queue queue, DeviceCsr<T> a) {
  return std::make_unique<CsrMatrix<T>>(queue, std::move(a).exclusive());
}

DSPMV_INSTANTIATE(make_csr);

}  // namespace dspmv::cuda
