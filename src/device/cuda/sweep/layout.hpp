#pragma once

// The sweep layout, for matrices whose columns are so scattered that each entry would fetch a sector of x for itself.
//
// A thread block keeps the sums of a band of many rows in shared memory, and takes the band's entries in the order of
// their columns. Its loads of x then coalesce, and the blocks sweep through x together, which keeps their part of it in
// L2. If the bands are too few to fill the GPU, each is cut into tiles by its columns.
//
// A block multiplies a step of entries at once. Those of one row take turns at its sum, in an order that is stored.

#include <climits>
#include <optional>

#include "device/cuda/runtime.hpp"
#include "device/local_matrix.hpp"

namespace dspmv::cuda::sweep {

inline constexpr int block = 1024;

/// The entries of a step, for which a thread has the registers.
template <Scalar T>
inline constexpr int entries_per_thread = 4 / parts_in<T>;

template <Scalar T>
inline constexpr int entries_per_step = entries_per_thread<T> * block;

using RowInBand = std::uint16_t;

/// An entry's column shares a word with its turn.
inline constexpr int column_bits = 27;
inline constexpr unsigned column_mask = (1U << column_bits) - 1;
inline constexpr unsigned no_turn = UINT_MAX >> column_bits;

struct Tiling {
  LocalIndex rows;
  int band_rows;
  int bands;
  int tiles_in_a_band;

  [[nodiscard]] int tiles() const { return bands * tiles_in_a_band; }
};

/// A matrix as kernels take it.
template <Scalar T>
struct Arrays {
  Tiling tiling;
  const Count* tile_starts;
  const unsigned* columns;
  const RowInBand* rows;
  const T* values;
};

template <Scalar T>
struct Layout {
  Tiling tiling;
  Buffer<Count> tile_starts;  ///< With one more for the end.
  Buffer<unsigned> columns;   ///< With the turns.
  Buffer<RowInBand> rows;
  Buffer<T> values;

  [[nodiscard]] Count bytes() const { return tile_starts.bytes() + columns.bytes() + rows.bytes() + values.bytes(); }
  [[nodiscard]] Arrays<T> arrays() const {
    return {tiling, tile_starts.data(), columns.data(), rows.data(), values.data()};
  }
};

/// For `a` or its transpose, which is never conjugated. Empty unless a sweep is likely to be the fastest product, and
/// there is ample room.
template <Scalar T>
std::optional<Tiling> choose_tiling(Queue queue, const DeviceCsr<T>& a, Orientation orientation);

/// Empty if some tile would take much longer than an even share of the work.
template <Scalar T>
std::optional<Layout<T>> encode(Queue queue, const DeviceCsr<T>& a, Orientation orientation, const Tiling& tiling);

}  // namespace dspmv::cuda::sweep
