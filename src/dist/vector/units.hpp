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

/// Collective. Divides the ranks' values by the power of two that brings the largest part near 1, and returns its
/// exponent.
template <Scalar T>
int normalize(const Comm& comm, std::vector<T>& values) {
  double largest = 0;
  for (const double part : parts_of(std::span(values))) largest = std::max(largest, std::abs(part));
  const int exponent = exponent_for(comm.max(largest));
  const double factor = std::ldexp(1.0, -exponent);
  for (T& value : values) value = scaled_keeping_nonzero(value, factor);
  return exponent;
}

template <Scalar To, Scalar T>
std::vector<To> times_power_of_two(const std::vector<T>& values, int exponent) {
  std::vector<To> result = large_vector<To>(std::ssize(values));
  const auto scaled = [=](double part) { return std::ldexp(part, exponent); };
  parallel_ranges(std::ssize(values), [&](Range part) {
    for (Count i = part.begin; i < part.end; ++i) result[i] = static_cast<To>(map_parts(values[i], scaled));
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
