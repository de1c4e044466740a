#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <string_view>

#include "core/scalar.hpp"

namespace dspmv {

using LocalIndex = std::int32_t;  ///< A row or column within one rank.

/// Side by side in one product.
inline constexpr int most_vectors = 1024;

/// Whether T holds this number without making it infinite or zero.
template <Scalar T>
bool fits(Wide<T> value) {
  const auto rounded = static_cast<T>(value);
  return is_finite(rounded) && (rounded != 0 || value == 0);
}

template <Scalar T>
inline constexpr std::string_view overflow_advice =
    is_single_precision<T> ? "use --precision f64, or scale the input down" : "scale the input down";

/// For messages, which call the adjoint of a real matrix its transpose.
template <Scalar T>
inline constexpr std::string_view adjoint_symbol = is_complex<T> ? "A^H" : "A^T";

template <typename T>
inline constexpr Count size_of = sizeof(T);

/// Of a value and its local column.
template <Scalar T>
inline constexpr Count entry_bytes = size_of<T> + size_of<LocalIndex>;

constexpr Count ceil_div(Count n, Count divisor) {
  return (n + divisor - 1) / divisor;
}

struct Shape {
  Index rows = 0;
  Index cols = 0;

  [[nodiscard]] Shape transposed() const { return {cols, rows}; }
  bool operator==(const Shape&) const = default;
};

/// The half-open interval [begin, end).
struct Range {
  Index begin = 0;
  Index end = 0;

  [[nodiscard]] Count size() const { return end - begin; }
  [[nodiscard]] Range shifted(Index by) const { return {begin + by, end + by}; }
  [[nodiscard]] bool contains(Index i) const { return begin <= i && i < end; }
  bool operator==(const Range&) const = default;
};

/// One of `count` equal parts of anything that can be counted.
struct Share {
  Count index = 0;
  Count count = 1;

  [[nodiscard]] Range of(Count total) const {
    const auto start = [&](Count i) { return (total / count * i) + std::min(i, total % count); };
    return {start(index), start(index + 1)};
  }
};

}  // namespace dspmv
