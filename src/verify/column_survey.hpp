#pragma once

#include <vector>

#include "verify/compensated.hpp"
#include "verify/preprocessing.hpp"

namespace dspmv {

/// The sums of a column's values, or of their differences from the first, so that a large offset costs no digits.
class alignas(64) ColumnSums {
 public:
  void add(double value) {
    const double scaled = fitted(value);
    squares_.add_product({scaled}, scaled);
    ++terms;
  }

  void add_difference(double value) {
    if (terms++ == 0) first_ = value;
    CompensatedSum difference{fitted(value)};
    difference.low = add_with_error(difference.high, -first_ * scale_);
    sum_.add(difference);
    squares_.add_product({difference.high, 2 * difference.low}, difference.high);
  }

  [[nodiscard]] Wide first() const { return first_; }
  [[nodiscard]] Wide sum() const { return sum_.value() / scale_; }  ///< Of differences only.
  [[nodiscard]] Wide squares() const { return squares_.value() / scale_ / scale_; }

  Count terms = 0;

 private:
  static constexpr int farthest_exponent = 1000;

  /// Keeps the largest value near 1, where no square overflows and none that matters vanishes.
  double fitted(double value) {
    if (std::abs(value) * scale_ > 0x1p64) [[unlikely]] {
      const int change = -std::min(std::ilogb(value), farthest_exponent) - std::ilogb(scale_);
      scale_ = std::ldexp(scale_, change);
      sum_ = {std::ldexp(sum_.high, change), std::ldexp(sum_.low, change)};
      squares_ = {std::ldexp(squares_.high, 2 * change), std::ldexp(squares_.low, 2 * change)};
    }
    return value * scale_;
  }

  double first_ = 0;
  double scale_ = 0x1p1000;
  CompensatedSum sum_;
  CompensatedSum squares_;
};

/// What one pass finds out about the columns of a symmetrised source, in the source's own units.
struct ColumnSurvey {
  std::vector<ColumnSums> columns;  ///< Of a symmetrised matrix or a graph, only the terms are counted.
  std::vector<Wide> degrees;        ///< Of a graph.
};

template <Scalar T>
ColumnSurvey survey_columns(const MatrixSource& source, const Preprocessing& preprocessing);

}  // namespace dspmv
