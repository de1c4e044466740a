#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <span>
#include <vector>

#include "dspmv/types.hpp"

namespace dspmv {

/// The host's work at each restart grows with the cube of their number.
inline constexpr int most_values = 4096;

/// How much a value is wanted: the list holds those of the highest level.
inline double level_of(double value, Which which) {
  if (which == Which::magnitude) return std::abs(value);
  return which == Which::smallest ? -value : value;
}

/// The places of `values`, from the highest level down.
inline std::vector<int> best_first(std::span<const double> values, Which which) {
  std::vector<int> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{}, [&](int i) { return level_of(values[i], which); });
  return order;
}

}  // namespace dspmv
