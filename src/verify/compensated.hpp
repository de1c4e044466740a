#pragma once

// Sums of products that are held in memory, where a long double costs three times as much as two doubles.

#include <cmath>

#include "verify/extended.hpp"

namespace dspmv {

/// Adds `term` to `sum`, and returns exactly what that has lost to rounding. This is Knuth's TwoSum.
template <WideScalar V>
V add_with_error(V& sum, V term) {
  const V before = sum;
  sum += term;
  const V taken = sum - before;
  return (before - (sum - taken)) + (term - taken);
}

/// a b + c, with one rounding in each part.
template <WideScalar V>
V fused_multiply_add(V a, double b, V c) {
  if constexpr (is_complex<V>) {
    return {std::fma(a.re, b, c.re), std::fma(a.im, b, c.im)};
  } else {
    return std::fma(a, b, c);
  }
}

/// Exactly.
inline Complex<double> times_i(Complex<double> z) {
  return {-z.im, z.re};
}

/// Is more exact than an Extended, as long as the products stay far from the ends of a double's range.
template <WideScalar V>
struct CompensatedSum {
  using Magnitude = double;

  V high = 0;
  V low = 0;

  void add(const CompensatedSum& a) { low += add_with_error(high, a.high) + a.low; }

  void add_product(const CompensatedSum& a, double b) {
    const V product = a.high * b;
    low += add_with_error(high, product) + fused_multiply_add(a.low, b, fused_multiply_add(a.high, b, -product));
  }

  /// Each of the four real products is a term of its own, so that their cancelling costs no digits.
  void add_product(const CompensatedSum& a, Complex<double> b)
    requires is_complex<V>
  {
    add_product(a, b.re);
    add_product({times_i(a.high), times_i(a.low)}, b.im);
  }

  [[nodiscard]] ExtendedOf<V> value() const { return extended(high) + low; }
  [[nodiscard]] double distance_to(V number) const { return taxicab((number - high) - low); }
};

/// The same for any range.
template <WideScalar V>
struct ExtendedSum {
  using Magnitude = Extended;

  ExtendedOf<V> sum = 0;

  void add_product(const ExtendedSum& a, auto b) { sum += a.sum * b; }
  [[nodiscard]] ExtendedOf<V> value() const { return sum; }
  [[nodiscard]] Extended distance_to(V number) const { return taxicab(number - sum); }
};

}  // namespace dspmv
