#pragma once

#include <vector>

#include "verify/compensated.hpp"
#include "verify/preprocessing.hpp"

namespace dspmv {

/// The sums of a column's values, or of their differences from the first, so that a large offset costs no digits.
template <WideScalar V>
class alignas(64) ColumnSums {
 public:
  void add(V value) {
    add_square(fitted(value), 0);
    ++terms;
  }

  void add_difference(V value) {
    if (terms++ == 0) first_ = value;
    CompensatedSum<V> difference{fitted(value)};
    difference.low = add_with_error(difference.high, -first_ * scale_);
    sum_.add(difference);
    add_square(difference.high, difference.low);
  }

  [[nodiscard]] ExtendedOf<V> first() const { return first_; }
  [[nodiscard]] ExtendedOf<V> sum() const { return sum_.value() / scale_; }              ///< Of differences only.
  [[nodiscard]] Extended squares() const { return squares_.value() / scale_ / scale_; }  ///< Of their magnitudes.

  Count terms = 0;

 private:
  static constexpr int farthest_exponent = 1000;

  void add_square(V high, V low) {
    squares_.add_product({real_part(high), 2 * real_part(low)}, real_part(high));
    if constexpr (is_complex<V>) squares_.add_product({high.im, 2 * low.im}, high.im);
  }

  /// Keeps the largest part near 1, where no square overflows and none that matters vanishes.
  V fitted(V value) {
    double size = std::abs(real_part(value));
    if constexpr (is_complex<V>) size = std::max(size, std::abs(value.im));
    if (size * scale_ > 0x1p64) [[unlikely]] {
      const int change = -std::min(std::ilogb(size), farthest_exponent) - std::ilogb(scale_);
      const auto shift = [change](double part) { return std::ldexp(part, change); };
      scale_ = shift(scale_);
      sum_ = {map_parts(sum_.high, shift), map_parts(sum_.low, shift)};
      squares_ = {std::ldexp(squares_.high, 2 * change), std::ldexp(squares_.low, 2 * change)};
    }
    return value * scale_;
  }

  V first_ = 0;
  double scale_ = 0x1p1000;
  CompensatedSum<V> sum_;
  CompensatedSum<double> squares_;
};

/// What one pass finds out about the columns of a symmetrised source, in the source's own units.
template <WideScalar V>
struct ColumnSurvey {
  std::vector<ColumnSums<V>> columns;  ///< Of a symmetrised matrix or a graph, only the terms are counted.
  std::vector<Extended> degrees;       ///< Of a graph.
};

template <Scalar T>
ColumnSurvey<Wide<T>> survey_columns(CheckedMatrix matrix, const Preprocessing& preprocessing);

}  // namespace dspmv
