#pragma once

// The sliced layout, as all back ends store it. docs/layout.md has a picture.
//
// A slice has 32 lanes, each with entries of one row. In a step, each lane takes its next entry or waits. Every slice
// has an encoding of its own, and no encoding changes a value or the order in which a lane adds.

#include <cstddef>
#include <cstdint>

#include "device/csr/view.hpp"
#include "device/view.hpp"

namespace dspmv::sell {

inline constexpr int lanes = 32;
inline constexpr int window_rows = 2048;  ///< Rows are sorted within windows, so that they stay near their part of x.

/// How a step stores its columns.
enum class Indexing : std::uint8_t {
  run,       ///< base + lane, for the lanes of a mask
  offset8,   ///< base + lane + an offset
  offset16,  ///< the same, with a wider offset
  full,      ///< 32 bits
};

/// How a step stores its values.
enum class ValueEncoding : std::uint8_t {
  constant,  ///< one for all lanes
  coded,     ///< places in the slice's table, or in one that all slices share
  plain,
};

/// Where the sums of the lanes go.
enum class RowPlacement : std::uint8_t {
  in_order,  ///< to the rows from the target on
  sorted,    ///< to the target + a RowOffset
  piece,     ///< all into one part of a long row; the target is the number of that piece
};

inline constexpr int widest_block = 3;
inline constexpr int encoding_count = 4 * (2 + widest_block);

struct Encoding {
  Indexing indexing;
  ValueEncoding value_encoding;
  int block;  ///< The adjacent columns that share an index. Only plain values come in blocks of more than one.
};

DSPMV_PORTABLE constexpr std::uint8_t number_of(Encoding encoding) {
  const int values = static_cast<int>(encoding.value_encoding) + encoding.block - 1;
  return static_cast<std::uint8_t>(static_cast<int>(encoding.indexing) + (4 * values));
}

DSPMV_PORTABLE constexpr Encoding encoding_numbered(int number) {
  const int values = number / 4;
  const Encoding encoding = {static_cast<Indexing>(number % 4), static_cast<ValueEncoding>(values < 2 ? values : 2),
                             values < 2 ? 1 : values - 1};
  return encoding;
}

DSPMV_PORTABLE constexpr int index_bytes(Indexing indexing) {
  return indexing == Indexing::full ? 4 : static_cast<int>(indexing);
}

DSPMV_PORTABLE constexpr int base_bytes(Indexing indexing) {
  if (indexing == Indexing::full) return 0;
  return indexing == Indexing::run ? 8 : 4;
}

using Code = std::uint8_t;
using WideCode = std::uint16_t;
using RowOffset = std::uint16_t;

inline constexpr int narrow_codes = 256;

/// Of the table that all slices may share. Rounding sets equal phases apart, so complex values get a larger one, which
/// still stays in the caches.
template <Scalar T>
inline constexpr Count common_capacity = is_complex<T> ? 16384 : narrow_codes;

template <Scalar T>
DSPMV_PORTABLE constexpr int code_bytes(View<const T> common_table) {
  return common_capacity<T> > narrow_codes && common_table.size > narrow_codes ? sizeof(WideCode) : sizeof(Code);
}

/// A step stores this for its columns, or else an index for each lane, in which all bits are set if the lane waits.
struct alignas(8) Run {
  LocalIndex base;
  std::uint32_t mask;
};

inline constexpr int record_unit = 32;

/// Plain values lie in an array of their own, where each step fills whole cache lines. All else is in a record.
struct alignas(16) Slice {
  std::uint32_t values;  ///< Where they start, in units of `lanes`.
  std::uint32_t record;  ///< Where it starts, in units of record_unit bytes.
  LocalIndex target;
  std::uint16_t steps;
  std::uint8_t encoding;  ///< Its number.
  RowPlacement placement;
};

/// The entries that a lane has room for.
DSPMV_PORTABLE inline int slots_of(Slice slice) {
  return slice.steps * encoding_numbered(slice.encoding).block;
}

/// Where the parts of a record start, in bytes. The RowOffsets of a sorted slice come first.
struct Sections {
  int indices;
  int codes;
  int bases;
  int table;  ///< The values that codes stand for, or the constant of each step.
};

template <Scalar T>
DSPMV_PORTABLE Sections sections_of(Slice slice, Encoding encoding, View<const T> common_table) {
  constexpr int alignment = sizeof(T) > sizeof(Run) ? sizeof(T) : sizeof(Run);
  const int cells = slice.steps * lanes;
  const int indices = slice.placement == RowPlacement::sorted ? lanes * int{sizeof(RowOffset)} : 0;
  const int codes = indices + (cells * index_bytes(encoding.indexing));
  const int bases = codes + (encoding.value_encoding == ValueEncoding::coded ? cells * code_bytes(common_table) : 0);
  const int table = bases + (((slice.steps * base_bytes(encoding.indexing)) + alignment - 1) & -alignment);
  const Sections sections = {indices, codes, bases, table};
  return sections;
}

/// After the last record, so that this much may be loaded from the start of any table.
inline constexpr int record_margin = 128;

/// A row that is too long for one lane. The slices treat it as empty, and the sum of its pieces is added afterwards.
struct LongRow {
  LocalIndex row;
  LocalIndex first_piece;
};

/// A matrix as kernels take it.
template <Scalar T>
struct Arrays {
  LocalIndex rows;
  int slice_count;
  const Slice* slices;
  std::byte* records;
  T* values;
  View<const T> common_table;  ///< Empty if each coded slice has a table of its own.
};

template <Scalar T>
DSPMV_PORTABLE std::byte* record_of(Arrays<T> a, Slice slice) {
  return a.records + (Count{slice.record} * record_unit);
}

template <Scalar T>
DSPMV_PORTABLE T* values_of(Arrays<T> a, Slice slice) {
  return a.values + (Count{slice.values} * lanes);
}

/// Of a lane's row from the target, in a slice that is no piece. That row may be past the last.
template <Scalar T>
DSPMV_PORTABLE int row_offset(Arrays<T> a, Slice slice, int lane) {
  if (slice.placement != RowPlacement::sorted) return lane;
  return reinterpret_cast<const RowOffset*>(record_of(a, slice))[lane];
}

}  // namespace dspmv::sell
