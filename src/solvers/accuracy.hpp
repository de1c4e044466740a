#pragma once

#include <cmath>
#include <limits>

#include "solvers/spectrum.hpp"

namespace dspmv {

/// How small the residual of each value must be.
template <Scalar T>
struct Accuracy {
  std::optional<double> tolerance;
  double norm = 0;  ///< A lower bound, which rises as a run goes on.

  /// What a run that is called converged has met.
  [[nodiscard]] double promise() const { return tolerance.value_or(default_tolerance<T>) * norm; }

  /// For the measured residual. After several setbacks, rounding evidently allows no more than the promise.
  [[nodiscard]] double accepted(double value, int setbacks) const {
    return setbacks > 2 ? promise() : std::min(promise(), std::max(wish(value), rounding(1000)));
  }

  /// For its estimate, which leaves room for rounding, and more with each setback.
  [[nodiscard]] double goal(double value, int setbacks) const {
    return std::max(std::ldexp(wish(value), -1 - (2 * setbacks)), rounding(setbacks == 0 ? 16 : 2));
  }

  /// Values that are nearer than this count as equal.
  [[nodiscard]] double tie(double value) const {
    return std::max({wish(value), rounding(100), std::numeric_limits<double>::min()});
  }

 private:
  [[nodiscard]] double wish(double value) const {
    return tolerance ? promise() : std::min(promise(), 1e-3 * std::abs(value));
  }
  [[nodiscard]] double rounding(double units) const { return units * std::numeric_limits<T>::epsilon() * norm; }
};

}  // namespace dspmv
