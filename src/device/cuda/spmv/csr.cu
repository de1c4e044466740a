// CSR in one launch, however uneven the rows are. A thread block takes a tile, which is some whole rows or a piece of
// one long row. Its threads multiply the entries side by side, and then add up the rows from shared memory.
//
// A product moves sizeof(T) + 4 bytes per entry, 8 per row, x and y.

#include "core/bits.hpp"
#include "device/cuda/executor.cuh"
#include "device/cuda/operations.hpp"
#include "device/cuda/sums.cuh"

namespace dspmv::cuda {
namespace {

constexpr int block = 128;
constexpr int per_thread = 8;
constexpr int tile_entries = per_thread * block;

/// A longer row has tiles of its own. Shorter ones share a tile if they begin in the same stretch, where each entry and
/// each row takes one place.
constexpr int longest_shared_row = tile_entries / 4;
constexpr int stretch = tile_entries - longest_shared_row;

using Start = std::uint16_t;  ///< Of a row among the entries of its tile.

struct alignas(16) Tile {
  Count first_entry;
  LocalIndex first_row;
  int piece;  ///< Its number among the tiles of that row.
};

/// How many tiles begin in a row. The end of the matrix gets one too.
template <Scalar T>
__device__ int tiles_of_row(CsrView<T> a, Count row) {
  if (row_length(a, row) > longest_shared_row) {
    return static_cast<int>((row_length(a, row) + tile_entries - 1) / tile_entries);
  }
  if (row == 0 || row == a.rows || row_length(a, row - 1) > longest_shared_row) return 1;
  return (a.starts[row] + row) / stretch > (a.starts[row - 1] + row - 1) / stretch ? 1 : 0;
}

template <Scalar T>
Buffer<Tile> cut_into_tiles(const Executor& executor, CsrView<T> a) {
  Buffer<int> counts(executor.device(), Count{a.rows} + 2);
  int* before = counts.data();
  executor.each(counts.size(), [=] __device__(Count row) { before[row] = row <= a.rows ? tiles_of_row(a, row) : 0; });
  executor.scan(counts.view());
  Buffer<Tile> tiles(executor.device(), download_one(executor.device(), before + a.rows + 1));
  executor.each(tiles.size(), [=, tile = tiles.data()] __device__(Count i) {
    const Count row = bisect(Count{a.rows} + 1, [&](Count r) { return before[r] <= i; }) - 1;
    const auto piece = static_cast<int>(i - before[row]);
    tile[i] = {a.starts[row] + Count{piece} * tile_entries, static_cast<LocalIndex>(row), piece};
  });
  return tiles;
}

/// What the pieces of long rows leave for one another, by tile.
template <typename Value>
struct PieceSums {
  Value* sums;
  unsigned* arrivals;  ///< At a row's first tile. They are zero between products.
};

/// Each group of so many neighbouring `lanes` gets the sum of its `terms`.
template <Scalar T, int size>
__device__ Pack<T, size> add_terms(const Pack<T, size>* terms, int begin, int end, int lanes) {
  Pack<T, size> sum{};
#pragma unroll 4
  for (int k = begin + (lane_index() & (lanes - 1)); k < end; k += lanes) sum += terms[k];
  for (int distance = lanes / 2; distance > 0; distance /= 2) {
    sum += shuffle_xor(sum, distance);
  }
  return sum;
}

/// By one warp. That of the last piece to arrive adds up all of them, in their order.
template <Scalar T, int size>
__device__ void finish_piece(Pack<T, size> sum, Count number, const Tile& tile, Count row_length,
                             PieceSums<Pack<T, size>> pieces, const Operands<T, size>& operands) {
  const auto count = static_cast<unsigned>((row_length + tile_entries - 1) / tile_entries);
  const Count first = number - tile.piece;
  bool is_last = false;
  if (lane_index() == 0) {
    pieces.sums[number] = sum;
    __threadfence();
    is_last = atomicInc(&pieces.arrivals[first], count - 1) == count - 1;
    __threadfence();
  }
  __syncwarp();
  if (__any_sync(whole_warp, static_cast<int>(is_last)) == 0) return;
  for (int j = 0; j < size; ++j) sum[j] = static_cast<T>(sum_of_chunks<4>(&pieces.sums[first][j], count, size));
  if (lane_index() == 0) operands.store(tile.first_row, sum);
}

/// `starts` has the places of the rows among the `terms`.
template <Scalar T, int size>
__device__ void store_rows(const Pack<T, size>* terms, const Start* starts, int rows, LocalIndex first_row,
                           const Operands<T, size>& operands) {
  constexpr int terms_for_a_turn = 24;  // that a lane adds in the time that its warp takes for a whole row
  const int shift = max(0, min(5, __clz(rows - 1) - __clz(block - 1)));  // as many lanes for a row as there are
  const int lanes = 1 << shift;
  for (int first = 0; first < rows; first += block >> shift) {
    const int row = first + static_cast<int>(threadIdx.x >> shift);
    const bool leads = row < rows && (lane_index() & (lanes - 1)) == 0;
    const int begin = starts[min(row, rows)];
    const int end = starts[min(row + 1, rows)];
    const int turns = ((end - begin) >> shift) / terms_for_a_turn;
    const int rivals = count_ones(__ballot_sync(whole_warp, turns > 0 && leads));
    const bool is_long = turns >= max(1, rivals);
    Pack<T, size> sum = add_terms(terms, begin, is_long ? begin : end, lanes);

    // The whole warp helps with each long row in turn, unless so many are long that their own lanes are quicker.
    for (unsigned waiting = __ballot_sync(whole_warp, is_long && leads); waiting != 0; waiting &= waiting - 1) {
      const int owner = lowest_one(waiting);
      const Pack<T, size> whole =
          add_terms(terms, __shfl_sync(whole_warp, begin, owner), __shfl_sync(whole_warp, end, owner), warp_size);
      if (lane_index() == owner) sum = whole;
    }
    if (leads) operands.store(Count{first_row} + row, sum);
  }
}

/// A block takes a tile for one Pack of X. Those with the same tile are neighbours, so that all but one find it in the
/// cache.
template <Scalar T, int size, bool is_block>
__global__ void __launch_bounds__(block, size == 1 ? 6 * std::min(2, in_widest_load<T>) : 1)
    multiply_tiles_kernel(CsrView<T> a, View<const Tile> tiles, Operands<T, size> operands,
                          PieceSums<Pack<T, size>> pieces, Count all_entries) {
  __shared__ Pack<T, size> terms[tile_entries];
  __shared__ Start starts[stretch + 1];
  if constexpr (!is_block) operands.packs = 1;  // so that the compiler knows it
  await_earlier_kernels();
  const unsigned number = blockIdx.x / operands.packs;
  const auto pack = static_cast<int>(blockIdx.x % operands.packs);
  operands.select(pack);
  const Tile tile = load_shared(tiles.data[number]);
  const Tile next = load_shared(tiles.data[number + 1]);
  const auto entries = static_cast<int>(next.first_entry - tile.first_entry);
  const int rows = next.first_row - tile.first_row;

  // A block has loads on their way for only a part of its life, so it asks for those of a later one too.
  constexpr Count lead = 300'000;
  if (const Count later = tile.first_entry + lead; threadIdx.x == 0 && pack == 0 && later + entries <= all_entries) {
    prefetch(a.columns + later, entries);
    prefetch(a.values + later, entries);
  }

  const auto place = [](int k) { return k * block + static_cast<int>(threadIdx.x); };
  LocalIndex columns[per_thread];
  T values[per_thread];
#pragma unroll
  for (int k = 0; k < per_thread; ++k) {
    columns[k] = place(k) < entries ? load_once(a.columns + tile.first_entry + place(k)) : no_column;
    values[k] = place(k) < entries ? load_once(a.values + tile.first_entry + place(k)) : 0;
  }
  for (auto i = static_cast<int>(threadIdx.x); i <= rows; i += block) {
    starts[i] = static_cast<Start>(load_once(a.starts + tile.first_row + i) - tile.first_entry);
  }
  Pack<T, size> factors[per_thread];
#pragma unroll
  for (int k = 0; k < per_thread; ++k) {
    factors[k] = columns[k] != no_column ? load_shared(operands.x_at(columns[k])) : Pack<T, size>{};
  }
#pragma unroll
  for (int k = 0; k < per_thread; ++k) terms[place(k)] = values[k] * factors[k];
  __syncthreads();

  if (tile.piece == 0 && next.piece == 0) {
    store_rows(terms, starts, rows, tile.first_row, operands);
  } else if (threadIdx.x < warp_size) {
    finish_piece(add_terms(terms, 0, entries, warp_size), number, tile, row_length(a, tile.first_row),
                 {pieces.sums + pack * tiles.size, pieces.arrivals + pack * tiles.size}, operands);
  }
}

/// It keeps the arrays of the CSR as they are, so it needs hardly any more memory than that did.
template <Scalar T>
class CsrMatrix final : public LocalMatrix<T> {
 public:
  CsrMatrix(Queue queue, DeviceCsr<T> a)
      : queue_(queue), a_(std::move(a)), tiles_(cut_into_tiles(Executor(queue), a_.view())) {}

  [[nodiscard]] std::string_view format() const override { return name_of(Format::csr); }
  [[nodiscard]] Count bytes() const override { return a_.bytes() + tiles_.bytes(); }

  void reserve(int width) override {
    const Count needed = tiles().size * width;
    if (piece_sums_.size() >= needed) return;
    piece_sums_ = {queue_.device, needed};
    arrivals_ = {queue_.device, needed};
    queue_.device.clear(arrivals_.data(), arrivals_.bytes());
  }

  void multiply(Block<const T> x, Block<T> y, Epilogue<T> epilogue) override {
    reserve(x.width);
    constexpr int wide = std::min(block_width, 2 * in_widest_load<T>);  // or the terms would outgrow shared memory
    with_operands<wide>(x, y, epilogue, [&]<int size>(Operands<T, size> operands, auto is_block) {
      const PieceSums<Pack<T, size>> pieces{reinterpret_cast<Pack<T, size>*>(piece_sums_.data()), arrivals_.data()};
      launch(queue_, early(grid_of(tiles().size * operands.packs, block)), multiply_tiles_kernel<T, size, is_block()>,
             a_.view(), tiles(), operands, pieces, a_.entries());
    });
  }

 private:
  /// Without the one that marks the end.
  [[nodiscard]] View<const Tile> tiles() const { return {tiles_.data(), tiles_.size() - 1}; }

  Queue queue_;
  DeviceCsr<T> a_;
  Buffer<Tile> tiles_;
  Buffer<T> piece_sums_;
  Buffer<unsigned> arrivals_;
};

}  // namespace

template <Scalar T>
std::unique_ptr<LocalMatrix<T>> make_csr(Queue queue, DeviceCsr<T> a) {
  return std::make_unique<CsrMatrix<T>>(queue, std::move(a).unspilled());
}

DSPMV_INSTANTIATE(make_csr);

}  // namespace dspmv::cuda
