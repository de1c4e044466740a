#pragma once

// Sums of products that are held in memory, where a long double costs three times as much as two doubles.

#include <cmath>

#include "verify/verdict.hpp"

namespace dspmv {

/// Adds `term` to `sum`, and returns exactly what that has lost to rounding. This is Knuth's TwoSum.
inline double add_with_error(double& sum, double term) {
  const double before = sum;
  sum += term;
  const double taken = sum - before;
  return (before - (sum - taken)) + (term - taken);
}

/// Is more exact than a Wide, as long as the products stay far from the ends of a double's range.
struct CompensatedSum {
  using Magnitude = double;

  double high = 0;
  double low = 0;

  void add(const CompensatedSum& a) { low += add_with_error(high, a.high) + a.low; }
  void add_product(const CompensatedSum& a, double b) {
    const double product = a.high * b;
    low += add_with_error(high, product) + std::fma(a.low, b, std::fma(a.high, b, -product));
  }
  [[nodiscard]] Wide value() const { return Wide{high} + low; }
  [[nodiscard]] double distance_to(double number) const { return std::abs((number - high) - low); }
};

/// The same for any range.
struct WideSum {
  using Magnitude = Wide;

  Wide sum = 0;

  void add_product(const WideSum& a, double b) { sum += a.sum * b; }
  [[nodiscard]] Wide value() const { return sum; }
  [[nodiscard]] Wide distance_to(double number) const { return std::abs(number - sum); }
};

}  // namespace dspmv
