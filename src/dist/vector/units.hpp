#pragma once

// Solvers see their problem divided by powers of two, as `normalize` leaves it. This is the way there and back.

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "dist/vector/norms.hpp"

namespace dspmv {

template <Scalar To, Scalar T>
std::vector<To> times_power_of_two(const std::vector<T>& values, int exponent) {
  std::vector<To> result(values.size());
  std::ranges::transform(values, result.begin(),
                         [&](double value) { return static_cast<To>(std::ldexp(value, exponent)); });
  return result;
}

/// value 2^exponent, of a value that all ranks share. Fails, naming `what`, if that overflows.
inline double scaled_back(double value, int exponent, std::string_view what) {
  const double result = std::ldexp(value, exponent);
  if (std::isfinite(result)) return result;
  throw SharedError(failure("{} overflows f64; {}", what, overflow_advice<double>));
}

/// Collective. This rank's part of x 2^exponent, on the host. Fails if T cannot hold its largest element.
template <Scalar T>
std::vector<T> solution_scaled_back(const Vector<T>& x, int exponent) {
  const long double largest = std::ldexp(static_cast<long double>(max_norm(x)), exponent);
  if (largest > std::numeric_limits<T>::max()) {
    throw SharedError(failure("x overflows {}; scale A up or b down", precision_name<T>));
  }
  if (largest > 0 && largest < std::numeric_limits<T>::min()) {
    throw SharedError(failure("x underflows {}; scale A down or b up", precision_name<T>));
  }
  return times_power_of_two<T>(x.local_part(), exponent);
}

}  // namespace dspmv
