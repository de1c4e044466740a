#pragma once

#include <cmath>
#include <concepts>
#include <cstdint>
#include <limits>
#include <string>

#include "core/types.hpp"
#include "verify/extended.hpp"

namespace dspmv {

/// The most by which so many `operations` in T, and as many in the check, can change a value, relative to it. A complex
/// operation may round each real product twice, and the value is then measured by `taxicab`.
template <Scalar T>
double rounding_growth(Count operations) {
  constexpr double unit =
      std::numeric_limits<Real<T>>::epsilon() / 2.0 + static_cast<double>(std::numeric_limits<Extended>::epsilon());
  const double first_order = static_cast<double>(parts_in<T> * operations) * unit;
  return first_order < 0.01 ? first_order / (1 - first_order) : std::expm1(first_order);
}

/// The worst of the comparisons made so far.
class Verdict {
 public:
  /// Of real or complex numbers, where `bound` is on the magnitude of their difference. `name()` says what was
  /// compared, and is called only if this is the worst.
  template <std::invocable Name>
  void compare(auto actual, auto expected, Extended bound, const Name& name) {
    using E = decltype((actual - expected) * bound);
    weigh<E>(magnitude(E(actual) - E(expected)), actual, expected, bound, name);
  }

  /// The same where it is on the `taxicab` measure of their difference.
  template <ExtendedScalar E, std::invocable Name>
  void compare_parts(std::type_identity_t<E> actual, E expected, Extended bound, const Name& name) {
    weigh<E>(taxicab(actual - expected), actual, expected, bound, name);
  }

  void compare_counts(Count actual, Count expected, std::string_view name);

  /// Of `terms` real numbers whose squares add up to `squares`. A norm that is truly out of range is for the job to
  /// report.
  void compare_norm(double norm, Extended squares, Count terms, std::string_view name);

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
  template <ExtendedScalar E>
  void weigh(Extended difference, E actual, E expected, Extended bound, const auto& name) {
    if (difference <= error_ * bound) return;  // false for a NaN
    record(difference / bound, actual, expected, bound, name());
  }

  template <ExtendedScalar E>
  void record(Extended error, E actual, E expected, Extended bound, std::string_view name);

  double error_ = 0;
  std::string worst_;
};

}  // namespace dspmv
