#pragma once

// Reads the sliced layout, with the encoding known at compile time.

#include <type_traits>

#include "device/sell/layout.hpp"

namespace dspmv::sell {

/// What a lane stores for its column, unless it is in a run.
template <Indexing indexing>
using IndexOf = std::conditional_t<indexing == Indexing::full, LocalIndex,
                                   std::conditional_t<indexing == Indexing::offset16, std::uint16_t, std::uint8_t>>;

template <typename Element, Scalar T>
DSPMV_PORTABLE const Element* section(const Arrays<T>& a, const Slice& slice, int start) {
  return reinterpret_cast<const Element*>(record_of(a, slice) + start);
}

/// Decodes a slice. `Memory::once` loads what one lane reads, and `Memory::shared` what several do.
template <Scalar T, int number, typename Memory>
class Reader {
 public:
  static constexpr Indexing indexing = encoding_numbered(number).indexing;
  static constexpr ValueEncoding value_encoding = encoding_numbered(number).value_encoding;
  static constexpr int block = encoding_numbered(number).block;

  /// A lane's part of a step as it is stored, so that many can be on their way before the first is used.
  struct Stored {
    Run run{};
    LocalIndex index = 0;
    int code = 0;
    T values[block] = {};  // NOLINT(modernize-avoid-c-arrays): std::array is not for kernels
  };

  DSPMV_ON_DEVICE Reader(const Arrays<T>& a, const Slice& slice)
      : Reader(a, slice, sections_of(slice, encoding_numbered(number), a.common_table)) {}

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

  DSPMV_ON_DEVICE Reader(const Arrays<T>& a, const Slice& slice, Sections sections)
      : indices_(section<IndexOf<indexing>>(a, slice, sections.indices)),
        codes_(section<Code>(a, slice, sections.codes)),
        bases_(section<LocalIndex>(a, slice, sections.bases)),
        table_(value_encoding == ValueEncoding::coded && a.common_table.size > 0
                   ? a.common_table.data
                   : section<T>(a, slice, sections.table)),
        values_(values_of(a, slice)),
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
  with_constant<0, encoding_count>(slice.encoding,
                                   [&](auto number) { use(Reader<T, number.value, Memory>(a, slice)); });
}

}  // namespace dspmv::sell
