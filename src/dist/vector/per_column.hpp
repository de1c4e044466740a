#pragma once

// A scalar on the devices for each column of a MultiVector, so that a method for one right-hand side serves several.
// Arithmetic goes column by column, and a plain number stands for itself in each. All of it is collective.

#include <functional>
#include <vector>

#include "dist/vector/device_scalar.hpp"

namespace dspmv {

/// 1 / x, or else 0 where that might not be finite.
inline DeviceReal inverse_or_zero(const DeviceReal& x) {
  return select(abs(x) > 0x1p-1000, 1 / x, 0);
}

inline DeviceComplex inverse_or_zero(const DeviceComplex& x) {
  const DeviceReal inverse = inverse_or_zero(abs(x));
  return conj(x) * inverse * inverse;
}

/// Of DeviceReal or DeviceComplex.
template <typename Number>
class PerColumn {
 public:
  /// With `in_column(j)` in column j.
  PerColumn(const Context& context, int width, const std::invocable<int> auto& in_column) : context_(&context) {
    numbers_.reserve(width);
    for (int j = 0; j < width; ++j) numbers_.push_back(in_column(j));
  }
  PerColumn(const Context& context, int width, double value = 0)
      : PerColumn(context, width, [&](int /*j*/) { return Number(context, value); }) {}
  PerColumn(const Context& context, const std::vector<double>& values)
      : PerColumn(context, static_cast<int>(values.size()), [&](int j) { return Number(context, values[j]); }) {}

  PerColumn(const PerColumn&) = default;
  ~PerColumn() = default;

  /// The numbers keep their places in memory, where the next replay of a recorded step looks for them.
  PerColumn& operator=(const PerColumn& other) {  // NOLINT(bugprone-unhandled-self-assignment): that is harmless
    std::ranges::copy(other.numbers_, numbers_.begin());
    return *this;
  }

  [[nodiscard]] const Context& context() const { return *context_; }
  [[nodiscard]] int width() const { return static_cast<int>(numbers_.size()); }
  [[nodiscard]] const Number& operator[](int j) const { return numbers_[j]; }

  /// Waits for the devices.
  void list_fields(auto& visit) {
    for (Number& number : numbers_) {
      auto value = number.value();
      for (double& part : parts_of(std::span(&value, 1))) visit(part);
      number = Number(*context_, value);
    }
  }

  // clang-format off
  friend auto operator-(const PerColumn& a)                { return by_column(std::negate(), a); }
  friend auto operator+(const PerColumn& a, const auto& b) { return by_column(std::plus(), a, b); }
  friend auto operator-(const PerColumn& a, const auto& b) { return by_column(std::minus(), a, b); }
  friend auto operator*(const PerColumn& a, const auto& b) { return by_column(std::multiplies(), a, b); }

  friend auto abs(const PerColumn& a)       { return by_column([](auto& x) { return abs(x); }, a); }
  friend auto real_part(const PerColumn& a) { return by_column([](auto& x) { return real_part(x); }, a); }
  friend auto sqrt(const PerColumn& a)      { return by_column([](auto& x) { return sqrt(x); }, a); }

  // Conditions are 1 or 0, and no comparison with a NaN holds.
  friend auto operator>(const PerColumn& a, const auto& b)       { return by_column(std::greater(), a, b); }
  friend auto operator>=(const PerColumn& a, const auto& b)      { return by_column(std::greater_equal(), a, b); }
  friend auto operator&&(const PerColumn& a, const PerColumn& b) { return a * b; }
  // clang-format on

  friend auto hypot(const PerColumn& a, const PerColumn& b) {
    return by_column([](auto& x, auto& y) { return hypot(x, y); }, a, b);
  }
  friend auto fmin(const PerColumn& a, const PerColumn& b) {
    return by_column([](auto& x, auto& y) { return fmin(x, y); }, a, b);
  }

  /// condition != 0 ? a : b
  friend auto select(const PerColumn& condition, const auto& a, const auto& b) {
    return by_column([](auto&&... x) { return select(x...); }, condition, a, b);
  }

  /// Division by zero gives zero, so a column that has come to its end stays finite while the others go on.
  friend auto operator/(const PerColumn& a, const auto& b) {
    return by_column([](auto& x, auto& y) { return x * inverse_or_zero(y); }, a, b);
  }

 private:
  const Context* context_;
  std::vector<Number> numbers_;
};

using Reals = PerColumn<DeviceReal>;

template <Scalar T>
using Scalars = PerColumn<DeviceScalar<T>>;

template <typename Number>
const Number& in_column(const PerColumn<Number>& numbers, int j) {
  return numbers[j];
}

inline double in_column(double number, int /*j*/) {
  return number;
}

/// operation(first, others...) in each column.
template <typename Number>
auto by_column(const auto& operation, const PerColumn<Number>& first, const auto&... others) {
  const auto result = [&](int j) { return operation(first[j], in_column(others, j)...); };
  return PerColumn<decltype(result(0))>(first.context(), first.width(), result);
}

}  // namespace dspmv
