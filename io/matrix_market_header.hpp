#pragma once

#include <cstdint>
#include <optional>

#include "io/input_file.hpp"
#include "io/lines.hpp"

namespace dspmv::matrix_market {

enum class Symmetry : std::uint8_t { general, symmetric, skew };

/// The banner and the size line.
struct Header {
  bool is_array = false;
  bool is_pattern = false;
  Symmetry symmetry = Symmetry::general;
  Shape shape;
  Count records = 0;  ///< The lines of data that a coordinate file promises.
  Range body;         ///< The bytes that hold them.

  /// The bytes of one share of the body.
  [[nodiscard]] Range bytes_of(Share share) const {
    const Range part = share.of(body.size());
    return {body.begin + part.begin, body.begin + part.end};
  }
};

Header read_header(const InputFile& file);

/// The next line that is neither blank nor a comment.
std::optional<std::string_view> next_record(LineReader& lines);

}  // namespace dspmv::matrix_market
