#pragma once

// Arrays of numbers that lie end to end in a file.

#include <bit>
#include <cstdint>

#include "core/comm.hpp"
#include "io/sources/array.hpp"
#include "io/sources/bytes.hpp"

namespace dspmv {

struct NumberType {
  enum class Kind : std::uint8_t { integer, natural, real, complex };

  Kind kind = Kind::real;
  Count bytes = 8;
  std::endian order = std::endian::little;

  static NumberType integer(Count bytes, std::endian order) { return {Kind::integer, bytes, order}; }
  static NumberType real(Count bytes, std::endian order) { return {Kind::real, bytes, order}; }
};

/// Between the machine's order of bytes and `order`.
template <typename Number>
Number in_order(Number number, std::endian order) {
  if (order != std::endian::native) std::ranges::reverse(std::as_writable_bytes(std::span(&number, 1)));
  return number;
}

/// Fails if the file is too short for it. In a stream, it must be the last thing.
SharedArray packed_array(const SharedBytes& file, Count offset, Count size, NumberType type);

/// Collective. The pointers that go with row lengths. The ranks add these up between milestones, each for its share.
SharedArray pointers_from(const Comm& comm, const SharedArray& lengths);

/// Fails unless the last of those pointers is what a header gave.
void require_total(const Array& pointers, Count entries);

}  // namespace dspmv
