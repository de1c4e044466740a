#pragma once

// One warp's product with one slice, for one vector or a few.

#include "device/cuda/sell/loads.cuh"

namespace dspmv::cuda {

static_assert(sell::lanes == warp_size);

/// Hides a value from the optimiser, which would otherwise work it out anew for every address.
__device__ inline int opaque(int value) {
  asm("" : "+r"(value));
  return value;
}

/// How a warp covers a slice. Each lane decodes its own entries, but `sharers` neighbouring lanes fetch one row of X
/// together, a Pack each, so the warp takes as many turns to serve all its lanes.
template <typename PackOfX, int lanes_for_a_row, int entries_loaded, int entries_gathered>
struct Tiling {
  using Value = PackOfX;
  static constexpr int sharers = lanes_for_a_row;
  static constexpr int loaded = entries_loaded;      ///< Entries that a lane has on their way from the matrix,
  static constexpr int gathered = entries_gathered;  ///< and from X.

  /// The lane whose entries this one multiplies in a turn.
  __device__ static int owner(int turn) { return turn * (warp_size / sharers) + lane_index() / sharers; }

  template <typename V>
  __device__ static V from_owner(V mine, int turn) {
    return sharers == 1 ? mine : shuffle(mine, owner(turn));
  }
};

/// Adds `count` of a batch's entries, from the `first` on, to the sums of each turn.
template <typename Tiling, int first, int count, typename Reader, typename Source>
__device__ void add_entries(const Reader& reader, const typename Reader::Stored* stored, int lane, const Source& source,
                            typename Tiling::Value (&sums)[Tiling::sharers]) {
  constexpr int turns = Tiling::sharers;
  constexpr int now = count < Tiling::gathered ? count : Tiling::gathered;
  LocalIndex columns[now * turns];
  typename Tiling::Value factors[now * turns];
#pragma unroll
  for (int k = 0; k < now * turns; ++k) {
    const int entry = first + k / turns;
    const auto& step = stored[entry / Reader::block];
    const LocalIndex column = Reader::indexing == sell::Indexing::run && turns > 1
                                  ? Reader::column(step, Tiling::owner(k % turns))
                                  : Tiling::from_owner(Reader::column(step, lane), k % turns);
    columns[k] = column == no_column ? column : column + entry % Reader::block;
  }
  source.gather(columns, factors);
#pragma unroll
  for (int k = 0; k < now * turns; ++k) {
    const int entry = first + k / turns;
    const auto mine = reader.value(stored[entry / Reader::block], entry % Reader::block);
    sums[k % turns] +=
        (Reader::value_encoding == sell::ValueEncoding::constant ? mine : Tiling::from_owner(mine, k % turns)) *
        factors[k];
  }
  if constexpr (now < count) add_entries<Tiling, first + now, count - now>(reader, stored, lane, source, sums);
}

/// Its loads are all issued before any is used, since one at a time cannot fill the memory system.
template <typename Tiling, int steps, typename Reader, typename Source>
__device__ void add_batch(const Reader& reader, int lane, const Source& source,
                          typename Tiling::Value (&sums)[Tiling::sharers]) {
  typename Reader::Stored stored[steps];
#pragma unroll
  for (int k = 0; k < steps; ++k) stored[k] = reader.load(lane, k);
  add_entries<Tiling, 0, steps * Reader::block>(reader, stored, lane, source, sums);
}

/// The last batch has code of its own for each size. Testing every step instead takes twice the instructions.
template <typename Tiling, typename Reader, typename Source>
__device__ void add_slice(Reader reader, int steps, int lane, const Source& source,
                          typename Tiling::Value (&sums)[Tiling::sharers]) {
  constexpr int batch = Tiling::loaded < Reader::block ? 1 : Tiling::loaded / Reader::block;
#pragma unroll 1
  for (; steps >= batch; steps -= batch, reader.advance(batch)) add_batch<Tiling, batch>(reader, lane, source, sums);
  with_constant<0, batch>(steps, [&](auto rest) {
    if constexpr (rest.value > 0) add_batch<Tiling, rest.value>(reader, lane, source, sums);
  });
}

/// `operands` and `piece_sums` are narrowed to this lane's Pack, which exists unless the lane `is_spare`.
template <typename Tiling, Scalar T, int size, typename Source>
__device__ void multiply_slice(const sell::Arrays<T>& a, const sell::Slice& slice, const Source& source,
                               const Operands<T, size>& operands, Pack<T, size>* piece_sums, bool is_spare) {
  const int lane = opaque(lane_index());
  const int my_offset = row_offset(a, slice, lane);
  Pack<T, size> sums[Tiling::sharers] = {};
  sell::with_reader<Caches>(a, slice,
                            [&](const auto& reader) { add_slice<Tiling>(reader, slice.steps, lane, source, sums); });

  if (slice.placement == sell::RowPlacement::piece) {
#pragma unroll
    for (int turn = 1; turn < Tiling::sharers; ++turn) sums[0] += sums[turn];
#pragma unroll
    for (int distance = Tiling::sharers; distance < warp_size; distance *= 2) {
      sums[0] += shuffle_xor(sums[0], distance);
    }
    if (lane_index() < Tiling::sharers && !is_spare) piece_sums[Count{slice.target} * operands.packs] = sums[0];
    return;
  }
#pragma unroll
  for (int turn = 0; turn < Tiling::sharers; ++turn) {
    const unsigned row = static_cast<unsigned>(slice.target) + Tiling::from_owner(my_offset, turn);
    if (row < static_cast<unsigned>(a.rows) && !is_spare) operands.store(row, sums[turn]);
  }
}

}  // namespace dspmv::cuda
