#pragma once

#include <cmath>
#include <concepts>
#include <cstdint>
#include <limits>
#include <string>

#include "core/types.hpp"

namespace dspmv {

/// The check's arithmetic: more digits than a double, and a range in which no product of doubles overflows.
using Wide = long double;
static_assert(std::numeric_limits<Wide>::digits >= 64 && std::numeric_limits<Wide>::max_exponent >= 16384);

/// The most by which `roundings` roundings in T, and as many in the check, can change a value, relative to it.
template <Scalar T>
double rounding_growth(Count roundings) {
  constexpr double unit =
      std::numeric_limits<T>::epsilon() / 2.0 + static_cast<double>(std::numeric_limits<Wide>::epsilon());
  const double first_order = static_cast<double>(roundings) * unit;
  return first_order < 0.01 ? first_order / (1 - first_order) : std::expm1(first_order);
}

/// The worst of the comparisons made so far.
class Verdict {
 public:
  /// `name()` says what was compared, and is called only if this is the worst.
  template <std::invocable Name>
  void compare(Wide actual, Wide expected, Wide bound, const Name& name) {
    const Wide difference = std::abs(actual - expected);
    if (difference <= error_ * bound) return;  // false for a NaN
    record(difference / bound, actual, expected, bound, name());
  }

  void compare_counts(Count actual, Count expected, std::string_view name);

  /// Of `terms` numbers whose squares add up to `squares`. A norm that is truly out of range is for the job to report.
  void compare_norm(double norm, Wide squares, Count terms, std::string_view name);

  /// Records a fault that has no measure, such as a missing entry.
  void fail(std::string description);

  /// Takes in comparisons that come after its own.
  void merge(const Verdict& later) {
    if (later.error_ > error_) *this = later;
  }

  /// The error as a multiple of its bound. Always finite.
  [[nodiscard]] double error() const { return error_; }
  [[nodiscard]] bool passed() const { return error_ <= 1; }

  /// The worst comparison, in words.
  [[nodiscard]] const std::string& worst() const { return worst_; }

 private:
  void record(Wide error, Wide actual, Wide expected, Wide bound, std::string_view name);

  double error_ = 0;
  std::string worst_;
};

}  // namespace dspmv
