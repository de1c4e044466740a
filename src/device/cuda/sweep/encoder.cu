// From CSR to the sweep layout: a sort of the entries by band and column, and a pass that deals out the turns.

#include <bit>

#include "device/cuda/executor.cuh"
#include "device/cuda/sweep/layout.hpp"

namespace dspmv::cuda::sweep {
namespace {

using Key = std::uint64_t;

/// A key has an entry's band, then its column, then its row in the band.
struct KeyFormat {
  static constexpr int row_bits = 8 * sizeof(RowInBand);

  int band_shift;
  unsigned band_rows;

  [[nodiscard]] __device__ Key key(unsigned row, Key column) const {
    return (Key{row / band_rows} << band_shift) | (column << row_bits) | (row % band_rows);
  }
  [[nodiscard]] __device__ Count band(Key key) const { return static_cast<Count>(key >> band_shift); }
  [[nodiscard]] __device__ unsigned column(Key key) const { return (key & ((Key{1} << band_shift) - 1)) >> row_bits; }
  [[nodiscard]] __device__ static RowInBand row(Key key) { return static_cast<RowInBand>(key); }
};

/// Returns the keys, and puts `values` in their order.
template <Scalar T>
Buffer<Key> sort_entries(Queue queue, const DeviceCsr<T>& csr, Orientation orientation, KeyFormat format, int bands,
                         Buffer<T>& values) {
  const bool is_plain = orientation == Orientation::plain;
  const CsrView<T> a = csr.view();
  Buffer<Key> keys(queue.device, csr.entries());
  Executor(queue).each_entry(a, {0, keys.size()}, [=, key = keys.data()] __device__(Count row, Count k) {
    key[k] = is_plain ? format.key(row, a.columns[k]) : format.key(a.columns[k], row);
  });
  // The entries of a transpose come in the order of its columns already.
  const int first_bit = is_plain ? KeyFormat::row_bits : format.band_shift;
  Executor(queue).sort_pairs(keys, values,
                             {first_bit, format.band_shift + std::bit_width(static_cast<unsigned>(bands))});
  return keys;
}

/// The tiles of a band have equally many entries.
Buffer<Count> cut_bands(const Executor& executor, View<const Key> keys, KeyFormat format, const Tiling& tiling) {
  Buffer<Count> starts(executor.device(), tiling.tiles() + 1);
  const int tiles = tiling.tiles_in_a_band;
  executor.each(starts.size(), [=, start = starts.data()] __device__(Count tile) {
    const auto start_of = [&](Count band) {
      return bisect(keys.size, [&](Count k) { return format.band(keys.data[k]) < band; });
    };
    const Count first = start_of(tile / tiles);
    start[tile] = first + (start_of(tile / tiles + 1) - first) * (tile % tiles) / tiles;
  });
  return starts;
}

/// A tile's cost counts turns, and so many more for each step.
constexpr int cost_of_a_step = 24;

// NOLINTBEGIN(readability-non-const-parameter): it overlooks the stores in a template

/// By a whole block, which gives each entry of a step with `no_turn` its turn. In each one, the first waiting entry of
/// every row claims that row. Later `rounds` make higher claims, so that none needs clearing.
template <int per_thread>
__device__ void deal_turns(const Key (&keys)[per_thread], unsigned (&turns)[per_thread], unsigned* claims,
                           unsigned& rounds) {
  bool waits = true;
  for (unsigned turn = 0; waits && turn < no_turn; ++turn) {
    const unsigned first_claim = ++rounds * per_thread * block - threadIdx.x;
#pragma unroll
    for (int k = 0; k < per_thread; ++k) {
      if (turns[k] == no_turn) atomicMax(&claims[KeyFormat::row(keys[k])], first_claim - k * block);
    }
    __syncthreads();
    waits = false;
#pragma unroll
    for (int k = 0; k < per_thread; ++k) {
      if (turns[k] == no_turn && claims[KeyFormat::row(keys[k])] == first_claim - k * block) turns[k] = turn;
      waits |= turns[k] == no_turn;
    }
    waits = __syncthreads_or(static_cast<int>(waits)) != 0;
  }
}

/// A block for each tile. It sets `is_refused` if the tile costs too much, or an entry gets no turn.
template <int per_thread>
__global__ void __launch_bounds__(block, 1)
    encode_kernel(const Key* keys, KeyFormat format, const Count* tile_starts, unsigned most_cost, unsigned* columns,
                  RowInBand* rows, int* is_refused) {
  extern __shared__ int4 memory[];
  auto* claims = reinterpret_cast<unsigned*>(memory);
  for (unsigned i = threadIdx.x; i < format.band_rows; i += block) claims[i] = 0;
  __syncthreads();

  const Count end = tile_starts[blockIdx.x + 1];
  unsigned rounds = 0;
  unsigned steps = 0;
  for (Count first = tile_starts[blockIdx.x]; first < end; first += per_thread * block) {
    const auto place = [&](int k) { return first + k * block + threadIdx.x; };
    Key mine[per_thread];
    unsigned turns[per_thread];
#pragma unroll
    for (int k = 0; k < per_thread; ++k) {
      mine[k] = place(k) < end ? keys[place(k)] : 0;
      turns[k] = place(k) < end ? no_turn : 0;
    }
    deal_turns(mine, turns, claims, rounds);
    if (rounds + ++steps * cost_of_a_step > most_cost) {
      *is_refused = 1;
      return;
    }
#pragma unroll
    for (int k = 0; k < per_thread; ++k) {
      if (place(k) >= end) continue;
      if (turns[k] == no_turn) *is_refused = 1;
      columns[place(k)] = (turns[k] << column_bits) | format.column(mine[k]);
      rows[place(k)] = KeyFormat::row(mine[k]);
    }
  }
}

// NOLINTEND(readability-non-const-parameter)

}  // namespace

template <Scalar T>
std::optional<Layout<T>> encode(Queue queue, const DeviceCsr<T>& a, Orientation orientation, const Tiling& tiling) {
  const auto cols = static_cast<unsigned>(orientation == Orientation::plain ? a.cols : a.rows);
  const KeyFormat format{KeyFormat::row_bits + static_cast<int>(std::bit_width(cols - 1)),
                         static_cast<unsigned>(tiling.band_rows)};
  Buffer<T> values = Buffer<T>::copy_of(queue.device, a.values.view());
  const Buffer<Key> keys = sort_entries(queue, a, orientation, format, tiling.bands, values);
  Layout<T> layout{tiling,
                   cut_bands(Executor(queue), keys.view(), format, tiling),
                   {queue.device, a.entries()},
                   {queue.device, a.entries()},
                   std::move(values)};

  const Count even_steps = ceil_div(a.entries(), Count{tiling.tiles()} * entries_per_step<T>);
  const Count most_cost = std::min<Count>(2 * even_steps * cost_of_a_step, UINT_MAX / entries_per_step<T> - no_turn);
  Buffer<int> is_refused(queue.device, std::vector{0});
  launch(queue, grid_of(tiling.tiles(), block, tiling.band_rows * int{sizeof(unsigned)}),
         encode_kernel<entries_per_thread<T>>, keys.data(), format, layout.tile_starts.data(),
         static_cast<unsigned>(most_cost), layout.columns.data(), layout.rows.data(), is_refused.data());
  if (download_one(queue.device, is_refused.data()) != 0) return std::nullopt;
  return layout;
}

DSPMV_INSTANTIATE(encode);

}  // namespace dspmv::cuda::sweep
