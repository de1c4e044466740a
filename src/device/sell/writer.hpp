#pragma once

// Writes one slice that has been surveyed.

#include "device/sell/encoder.hpp"

namespace dspmv::sell {

template <Scalar T, typename Lanes>
DSPMV_ON_DEVICE void write_columns(const Encoder<T, Lanes>& self, Step step, int number, Slice slice, Arrays<T> out) {
  const Encoding encoding = encoding_numbered(slice.encoding);
  const Sections sections = sections_of(slice, encoding, out.common_table);
  std::byte* bases = record_of(out, slice) + sections.bases;
  const Run run = {step.base, step.mask};
  Lanes::once([&] {
    if (base_bytes(encoding.indexing) == sizeof(Run)) reinterpret_cast<Run*>(bases)[number] = run;
    if (base_bytes(encoding.indexing) == sizeof(LocalIndex)) reinterpret_cast<LocalIndex*>(bases)[number] = step.base;
  });
  std::byte* indices = record_of(out, slice) + sections.indices;
  const int bytes = index_bytes(encoding.indexing);
  Lanes::each([&](int lane) {
    const int cell = (number * lanes) + lane;
    const LocalIndex base = bytes == 4 ? -lane : step.base;
    const unsigned index = has_lane(step.mask, lane) ? offset_from(self, base, lane) : UINT_MAX;
    if (bytes == 1) reinterpret_cast<std::uint8_t*>(indices)[cell] = static_cast<std::uint8_t>(index);
    if (bytes == 2) reinterpret_cast<std::uint16_t*>(indices)[cell] = static_cast<std::uint16_t>(index);
    if (bytes == 4) reinterpret_cast<LocalIndex*>(indices)[cell] = static_cast<LocalIndex>(index);
  });
}

template <Scalar T, typename Lanes>
DSPMV_ON_DEVICE int code_in_lane(const Encoder<T, Lanes>& self, Step step, int lane) {
  if (!has_lane(step.mask, lane)) return 0;
  const T value = value_in_lane(self, lane, self.taken[lane]);
  return self.common.table.size > 0 ? common_code_of(self.common, value) : own_code_of(self, value);
}

template <Scalar T, typename Lanes>
DSPMV_ON_DEVICE void write_values(const Encoder<T, Lanes>& self, Step step, int number, Slice slice, Arrays<T> out) {
  const Encoding encoding = encoding_numbered(slice.encoding);
  const Sections sections = sections_of(slice, encoding, out.common_table);
  if (encoding.value_encoding == ValueEncoding::constant) {
    T* constants = reinterpret_cast<T*>(record_of(out, slice) + sections.table);
    const int first = lowest_one(step.mask);
    Lanes::each([&](int lane) {
      if (lane == first) constants[number] = value_in_lane(self, lane, self.taken[lane]);
    });
  } else if (encoding.value_encoding == ValueEncoding::coded) {
    std::byte* codes = record_of(out, slice) + sections.codes;
    Lanes::each([&](int lane) {
      const int cell = (number * lanes) + lane;
      const int code = code_in_lane(self, step, lane);
      if (code_bytes(out.common_table) == 1) {
        reinterpret_cast<Code*>(codes)[cell] = static_cast<Code>(code);
      } else {
        reinterpret_cast<WideCode*>(codes)[cell] = static_cast<WideCode>(code);
      }
    });
  } else {
    for (int j = 0; j < encoding.block; ++j) {
      T* values = values_of(out, slice) + (((Count{number} * encoding.block) + j) * lanes);
      Lanes::each([&](int lane) {
        values[lane] = has_lane(step.mask, lane) ? value_in_lane(self, lane, self.taken[lane] + j) : 0;
      });
    }
  }
}

/// `origin` is its number among the slices of whole rows, or among the pieces.
template <typename Lanes, Scalar T>
DSPMV_ON_DEVICE void write_slice(LaneAssignment<T> assignment, Count origin, Slice slice, Arrays<T> out) {
  Encoder<T, Lanes> self;
  open_slice(self, assignment, slice.placement, origin);
  const Encoding encoding = encoding_numbered(slice.encoding);
  if (encoding.value_encoding == ValueEncoding::coded && collect_values(self)) {
    T* table = reinterpret_cast<T*>(record_of(out, slice) + sections_of(slice, encoding, out.common_table).table);
    Lanes::each([&](int lane) {
      for (int code = lane; code < self.table_size; code += lanes) table[code] = self.table[code];
    });
  }
  int number = 0;
  for (Step step = first_step(self, encoding); step.mask != 0; step = step_after(self, step, encoding)) {
    write_columns(self, step, number, slice, out);
    write_values(self, step, number++, slice, out);
  }
  if (slice.placement != RowPlacement::sorted) return;
  Lanes::each([&](int lane) {
    const Count row = row_in_lane(assignment, RowPlacement::sorted, origin, lane);
    reinterpret_cast<RowOffset*>(record_of(out, slice))[lane] = static_cast<RowOffset>(row - slice.target);
  });
}

}  // namespace dspmv::sell
