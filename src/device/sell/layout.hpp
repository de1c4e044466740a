#pragma once

// The sliced layout, as both back ends store it. docs/layout.md has a picture.
//
// A slice has 32 lanes, each with entries of one row. In a step, each lane takes its next entry or waits. Every slice
// has an encoding of its own, and no encoding changes a value or the order in which a lane adds.

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "core/bisect.hpp"
#include "device/local_matrix.hpp"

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

struct Encoding {
  static constexpr int widest_block = 3;
  static constexpr int count = 4 * (2 + widest_block);

  Indexing indexing;
  ValueEncoding value_encoding;
  int block = 1;  ///< The adjacent columns that share an index. Only plain values come in wider blocks.

  [[nodiscard]] DSPMV_PORTABLE constexpr std::uint8_t number() const {
    return static_cast<std::uint8_t>(static_cast<int>(indexing) + (4 * (static_cast<int>(value_encoding) + block - 1)));
  }

  DSPMV_PORTABLE static constexpr Encoding numbered(int number) {
    const int values = number / 4;
    return {static_cast<Indexing>(number % 4), static_cast<ValueEncoding>(values < 2 ? values : 2),
            values < 2 ? 1 : values - 1};
  }

  [[nodiscard]] DSPMV_PORTABLE constexpr int index_bytes() const {
    return indexing == Indexing::full ? 4 : static_cast<int>(indexing);
  }

  [[nodiscard]] DSPMV_PORTABLE constexpr int base_bytes() const {
    if (indexing == Indexing::full) return 0;
    return indexing == Indexing::run ? 8 : 4;
  }
};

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

struct alignas(8) Run {
  LocalIndex base;
  std::uint32_t mask;
};

/// What a lane stores for its column, unless it is in a run. All bits are set if it waits.
template <Indexing indexing>
using IndexOf = std::conditional_t<indexing == Indexing::full, LocalIndex,
                                   std::conditional_t<indexing == Indexing::offset16, std::uint16_t, std::uint8_t>>;

/// Plain values lie in an array of their own, where each step fills whole cache lines. All else is in a record.
struct alignas(16) Slice {
  static constexpr int record_unit = 32;

  std::uint32_t values;  ///< Where they start, in units of `lanes`.
  std::uint32_t record;  ///< Where it starts, in units of record_unit bytes.
  LocalIndex target;
  std::uint16_t steps;
  std::uint8_t encoding;  ///< Its number.
  RowPlacement placement;

  /// The entries that a lane has room for.
  [[nodiscard]] DSPMV_PORTABLE int slots() const { return steps * Encoding::numbered(encoding).block; }
};

/// Where the parts of a record start, in bytes. The RowOffsets of a sorted slice come first.
template <Scalar T>
struct Sections {
  static constexpr int table_alignment = sizeof(T) > sizeof(Run) ? sizeof(T) : sizeof(Run);

  DSPMV_PORTABLE Sections(const Slice& slice, Encoding encoding, View<const T> common_table)
      : indices(slice.placement == RowPlacement::sorted ? lanes * int{sizeof(RowOffset)} : 0),
        codes(indices + (slice.steps * lanes * encoding.index_bytes())),
        bases(codes +
              (encoding.value_encoding == ValueEncoding::coded ? slice.steps * lanes * code_bytes(common_table) : 0)),
        table(bases + (((slice.steps * encoding.base_bytes()) + table_alignment - 1) & -table_alignment)) {}

  int indices;
  int codes;
  int bases;
  int table;  ///< The values that codes stand for, or the constant of each step.
};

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

  template <typename Element>
  [[nodiscard]] DSPMV_PORTABLE Element* section(const Slice& slice, int start) const {
    return reinterpret_cast<Element*>(records + (Count{slice.record} * Slice::record_unit) + start);
  }

  [[nodiscard]] DSPMV_PORTABLE T* values_of(const Slice& slice) const { return values + (Count{slice.values} * lanes); }

  /// Of a lane's row from the target, in a slice that is no piece. That row may be past the last.
  [[nodiscard]] DSPMV_PORTABLE int row_offset(const Slice& slice, int lane) const {
    return slice.placement == RowPlacement::sorted ? section<RowOffset>(slice, 0)[lane] : lane;
  }
};

/// Decodes a slice. `Memory::once` loads what one lane reads, and `Memory::shared` what several do.
template <Scalar T, int number, typename Memory>
class Reader {
 public:
  static constexpr Indexing indexing = Encoding::numbered(number).indexing;
  static constexpr ValueEncoding value_encoding = Encoding::numbered(number).value_encoding;
  static constexpr int block = Encoding::numbered(number).block;

  /// A lane's part of a step as it is stored, so that many can be on their way before the first is used.
  struct Stored {
    Run run{};
    LocalIndex index = 0;
    int code = 0;
    T values[block] = {};  // NOLINT(modernize-avoid-c-arrays): std::array is not for kernels
  };

  DSPMV_ON_DEVICE Reader(const Arrays<T>& a, const Slice& slice)
      : Reader(a, slice, Sections(slice, Encoding::numbered(number), a.common_table)) {}

  [[nodiscard]] DSPMV_ON_DEVICE Stored load(int lane, Count step = 0) const {
    Stored stored;
    if constexpr (indexing == Indexing::run) {
      stored.run = Memory::shared(reinterpret_cast<const Run*>(bases_) + step);
    } else {
      stored.index = Memory::once(indices_ + lane + (step * lanes));
      if constexpr (indexing != Indexing::full) stored.run.base = Memory::shared(bases_ + step);
    }
    if constexpr (value_encoding == ValueEncoding::constant) {
      stored.values[0] = Memory::shared(table_ + step);
    } else if constexpr (value_encoding == ValueEncoding::coded) {
      stored.code = code_bytes_ == 1 ? Memory::once(codes_ + lane + (step * lanes))
                                     : Memory::once(reinterpret_cast<const WideCode*>(codes_) + lane + (step * lanes));
    } else {
      for (int j = 0; j < block; ++j) stored.values[j] = Memory::once(values_ + lane + (((step * block) + j) * lanes));
    }
    return stored;
  }

  /// Steps count from here on.
  DSPMV_ON_DEVICE void advance(Count steps) {
    indices_ += steps * lanes;
    codes_ += steps * lanes * code_bytes_;
    bases_ += steps * (indexing == Indexing::run ? 2 : 1);
    values_ += steps * block * lanes;
    if (value_encoding == ValueEncoding::constant) table_ += steps;
  }

  /// The first of the block, or no_column.
  DSPMV_ON_DEVICE static LocalIndex column(const Stored& stored, int lane) {
    if constexpr (indexing == Indexing::run) {
      return ((stored.run.mask >> lane) & 1U) != 0 ? stored.run.base + lane : no_column;
    } else if constexpr (indexing == Indexing::full) {
      return stored.index;
    } else {
      return stored.index != waiting ? stored.run.base + lane + stored.index : no_column;
    }
  }

  [[nodiscard]] DSPMV_ON_DEVICE T value(const Stored& stored, int j) const {
    return value_encoding == ValueEncoding::coded ? Memory::shared(table_ + stored.code) : stored.values[j];
  }

  // For a back end that takes all of a step at once.
  [[nodiscard]] const IndexOf<indexing>* indices() const { return indices_; }
  [[nodiscard]] const T* values() const { return values_; }
  [[nodiscard]] const Code* codes() const { return codes_; }
  [[nodiscard]] const T* table() const { return table_; }

 private:
  static constexpr LocalIndex waiting = static_cast<IndexOf<indexing>>(no_column);

  DSPMV_ON_DEVICE Reader(const Arrays<T>& a, const Slice& slice, Sections<T> sections)
      : indices_(a.template section<IndexOf<indexing>>(slice, sections.indices)),
        codes_(a.template section<Code>(slice, sections.codes)),
        bases_(a.template section<LocalIndex>(slice, sections.bases)),
        table_(value_encoding == ValueEncoding::coded && a.common_table.size > 0
                   ? a.common_table.data
                   : a.template section<T>(slice, sections.table)),
        values_(a.values_of(slice)),
        code_bytes_(code_bytes(a.common_table)) {}

  const IndexOf<indexing>* indices_;
  const Code* codes_;
  const LocalIndex* bases_;
  const T* table_;
  const T* values_;
  int code_bytes_;
};

/// Calls `use(reader)` with the Reader that suits a slice.
template <typename Memory, Scalar T, typename Use>
DSPMV_ON_DEVICE void with_reader(const Arrays<T>& a, const Slice& slice, const Use& use) {
  with_constant<0, Encoding::count>(slice.encoding,
                                    [&](auto number) { use(Reader<T, number.value, Memory>(a, slice)); });
}

}  // namespace dspmv::sell
