#pragma once

// Compressed sliced ELL, as both back ends store it. docs/architecture.md has a picture.
//
// A slice is 32 consecutive rows, one for each lane. Its j-th step holds the j-th entry of each of them.

#include <cstdint>
#include <cstring>
#include <type_traits>

#include "core/portable.hpp"
#include "device/buffer.hpp"
#include "device/local_matrix.hpp"

namespace dspmv::sell {

inline constexpr int lanes = 32;

/// How a slice stores its columns. The value is the number of 16-bit words that each entry takes.
enum class Indexing : std::uint8_t {
  run = 0,     ///< base of the step + lane
  offset = 1,  ///< base of the step + a 16-bit offset
  full = 2,    ///< 32 bits
};

using Offset = std::uint16_t;
inline constexpr Offset no_offset = 0xffff;

/// The least that serves a step whose columns lie in [lowest, highest].
DSPMV_PORTABLE inline Indexing indexing_for(LocalIndex lowest, LocalIndex highest, bool is_run) {
  if (is_run) return Indexing::run;
  return highest - lowest < no_offset ? Indexing::offset : Indexing::full;
}

/// A size or a position in the arrays, in units of 32 elements.
struct alignas(16) Extent {
  Count steps;
  Count words;

  DSPMV_PORTABLE static Extent of(Count steps, Indexing indexing) {
    return {steps, steps * static_cast<int>(indexing)};
  }

  /// Of one slice's size.
  [[nodiscard]] DSPMV_PORTABLE Indexing indexing() const {
    if (words == 0) return Indexing::run;
    return words == steps ? Indexing::offset : Indexing::full;
  }

  DSPMV_PORTABLE Extent operator+(const Extent& other) const { return {steps + other.steps, words + other.words}; }
  DSPMV_PORTABLE Extent operator-(const Extent& other) const { return {steps - other.steps, words - other.words}; }
};

/// A matrix with few distinct values stores each as its place in a table.
using Code = std::uint8_t;
inline constexpr int most_codes = 256;

/// Values are told apart by their bits, which keeps -0 from turning into 0.
template <Scalar T>
using Bits = std::conditional_t<sizeof(T) == 4, unsigned, unsigned long long>;

template <Scalar T>
DSPMV_PORTABLE Bits<T> bits_of(T value) {
  Bits<T> bits = 0;
  memcpy(&bits, &value, sizeof(T));
  return bits;
}

/// What a matrix would look like, which is cheap to find before deciding to build it.
template <Scalar T>
struct Plan {
  Buffer<Extent> starts;  ///< Of each slice, and of the end.
  Extent total{};
  Buffer<T> table;  ///< The distinct values in the order of their bits; empty if there are too many.

  [[nodiscard]] Count slots() const { return total.steps * lanes; }
  [[nodiscard]] Count bytes() const {
    const Count per_slot = table.empty() ? size_of<T> : size_of<Code>;
    const Count index_bytes = total.steps * size_of<LocalIndex> + total.words * lanes * size_of<Offset>;
    return starts.bytes() + table.bytes() + index_bytes + slots() * per_slot;
  }
};

/// A Matrix as kernels take it.
template <Scalar T>
struct Arrays {
  LocalIndex rows;
  int table_size;
  const Extent* starts;
  const T* table;
  LocalIndex* bases;
  Offset* words;
  Code* codes;  ///< If there is a table,
  T* values;    ///< and if there is none.

  [[nodiscard]] DSPMV_PORTABLE Offset* offsets(Extent slice) const { return words + (slice.words * lanes); }
  [[nodiscard]] DSPMV_PORTABLE LocalIndex* full_columns(Extent slice) const {
    return reinterpret_cast<LocalIndex*>(offsets(slice));
  }

  [[nodiscard]] DSPMV_PORTABLE Code code_of(T value) const {
    int code = 0;
    for (int stride = most_codes / 2; stride > 0; stride /= 2) {
      if (code + stride < table_size && bits_of(table[code + stride]) <= bits_of(value)) code += stride;
    }
    return static_cast<Code>(code);
  }

  /// Stores one lane's part of a slice's step, whose base is given. Padding has no_column and a zero.
  DSPMV_PORTABLE void encode(Extent slice, Indexing indexing, Count step, int lane, LocalIndex base, LocalIndex column,
                             T value) const {
    const Count slot = (step * lanes) + lane;
    if (lane == 0) bases[slice.steps + step] = base;
    if (indexing == Indexing::offset) {
      offsets(slice)[slot] = column == no_column ? no_offset : static_cast<Offset>(column - base);
    } else if (indexing == Indexing::full) {
      full_columns(slice)[slot] = column;
    }
    if (table_size > 0) {
      codes[(slice.steps * lanes) + slot] = code_of(value);
    } else {
      values[(slice.steps * lanes) + slot] = value;
    }
  }
};

/// Owns the arrays; each back end fills them and multiplies.
template <Scalar T>
class Matrix : public LocalMatrix<T> {
 public:
  [[nodiscard]] Format format() const final { return Format::sell; }
  [[nodiscard]] Count bytes() const final { return plan_.bytes(); }

 protected:
  Matrix(Device& device, LocalIndex rows, Plan<T> plan)
      : rows_(rows),
        plan_(std::move(plan)),
        bases_(device, plan_.total.steps),
        words_(device, plan_.total.words * lanes),
        codes_(device, plan_.table.empty() ? 0 : plan_.slots()),
        values_(device, plan_.table.empty() ? plan_.slots() : 0) {}

  [[nodiscard]] Count slices() const { return plan_.starts.size() - 1; }

  [[nodiscard]] Arrays<T> arrays() {
    return {rows_,
            static_cast<int>(plan_.table.size()),
            plan_.starts.data(),
            plan_.table.data(),
            bases_.data(),
            words_.data(),
            codes_.data(),
            values_.data()};
  }

 private:
  LocalIndex rows_;
  Plan<T> plan_;
  Buffer<LocalIndex> bases_;
  Buffer<Offset> words_;
  Buffer<Code> codes_;
  Buffer<T> values_;
};

}  // namespace dspmv::sell
