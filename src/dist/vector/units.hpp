#pragma once

// Solvers see their problem divided by powers of two, which bring it near 1. This is the way there and back.

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "core/comm.hpp"
#include "core/scaling.hpp"
#include "core/threads.hpp"

namespace dspmv {

/// Collective. Divides the ranks' values by the power of two that brings the largest near 1, and returns its exponent.
template <RealScalar T>
int normalize(const Comm& comm, std::vector<T>& values) {
  double largest = 0;
  for (const double value : values) largest = std::max(largest, std::abs(value));
  const int exponent = exponent_for(comm.max(largest));
  const double factor = std::ldexp(1.0, -exponent);
  for (T& value : values) value = scaled_keeping_nonzero(value, factor);
  return exponent;
}

template <RealScalar To, RealScalar T>
std::vector<To> times_power_of_two(const std::vector<T>& values, int exponent) {
  std::vector<To> result = large_vector<To>(std::ssize(values));
  parallel_ranges(std::ssize(values), [&](Range part) {
    for (Count i = part.begin; i < part.end; ++i) result[i] = static_cast<To>(std::ldexp(double{values[i]}, exponent));
  });
  return result;
}

/// value 2^exponent, of a value that all ranks share. Fails, naming `what`, if that overflows.
inline double scaled_back(double value, int exponent, std::string_view what) {
  const double result = std::ldexp(value, exponent);
  if (std::isfinite(result)) return result;
  throw SharedError(failure("{} overflows f64; {}", what, overflow_advice<double>));
}

}  // namespace dspmv
