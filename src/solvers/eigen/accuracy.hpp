#pragma once

#include <cmath>
#include <functional>
#include <limits>
#include <span>

#include "solvers/eigen/spectrum.hpp"
#include "solvers/krylov/operator_pair.hpp"

namespace dspmv {

/// How small the residual of each value must be, and which values rounding hides.
template <Scalar T>
struct Accuracy {
  std::optional<double> tolerance;
  std::function<LightRows()> light_rows;  ///< Collective.
  double norm = 0;                        ///< A lower bound, which rises as a run goes on.

  /// What a run that is called converged has met.
  [[nodiscard]] double promise() const { return tolerance.value_or(default_tolerance<T>) * norm; }

  /// Collective. After several setbacks, rounding evidently allows no more than the promise.
  [[nodiscard]] bool accepts(double value, double residual, int setbacks) const {
    const double most = setbacks > 2 ? promise() : std::min(promise(), std::max(wish(value), rounding(1000)));
    return residual <= most && is_known(value, residual);
  }

  /// Collective. Whether the bound of a value says anything about it, which a tolerance does not ask. A huge entry can
  /// make every bound exceed the values of the other rows, so a zero is measured against those.
  [[nodiscard]] bool is_known(double value, double residual) const {
    const double bound = error_bound<T>(residual, norm);
    if (tolerance || bound <= widest_bound * std::abs(value)) return true;
    return std::abs(value) <= zero_share<T> * light_rows().octile && bound <= widest_bound * light_rows().octile;
  }

  /// Collective. Whether a list, best first, begins with values that seem to be zeros, but are only the end of a
  /// spectrum that runs on beneath the rounding. True zeros stand apart from the `others`, and from the lightest row.
  [[nodiscard]] bool begins_in_rounding(std::span<const double> list, std::span<const double> others) const {
    const double noise = rounding(16);
    const double least_known = error_bound<T>(rounding(1), norm) / widest_bound;
    if (tolerance || list.empty() || std::abs(list.front()) >= least_known) return false;
    double last_zero = 0;
    double next = INFINITY;
    for (const double value : list) {
      const double size = std::abs(value);
      size < least_known ? last_zero = std::max(last_zero, size) : next = std::min(next, size);
    }
    for (const double value : others) {
      if (std::abs(value) > noise) next = std::min(next, std::abs(value));
    }
    return next < least_known || last_zero > widest_bound * next || light_rows().lightest < noise;
  }

  /// For the estimate of a residual, which leaves room for rounding, and more with each setback.
  [[nodiscard]] double goal(double value, int setbacks) const {
    return std::max(std::ldexp(wish(value), -1 - (2 * setbacks)), rounding(setbacks == 0 ? 16 : 2));
  }

  /// Values that are nearer than this count as equal. The usual allowance for rounding would be over 1% of a small
  /// value that is not a zero, so that gets less.
  [[nodiscard]] double tie(double value) const {
    const double usual = rounding(100);
    const bool is_small = !tolerance && std::abs(value) > usual && widest_bound * std::abs(value) < usual;
    return std::max({wish(value), is_small ? usual / 4 : usual, std::numeric_limits<double>::min()});
  }

  /// By how much a filter may stretch any level, so that the rounding errors of a step stay well within the goals of
  /// the levels from `cut` to `top`.
  [[nodiscard]] double most_gain(double cut, double top) const {
    const double nearest_zero = std::min(std::max(0.0, cut), top);
    return std::min(tie(nearest_zero) / rounding(10), std::pow(std::numeric_limits<Real<T>>::epsilon(), -0.25));
  }

 private:
  [[nodiscard]] double wish(double value) const {
    return tolerance ? promise() : std::min(promise(), 1e-3 * std::abs(value));
  }
  [[nodiscard]] double rounding(double units) const { return units * std::numeric_limits<Real<T>>::epsilon() * norm; }
};

}  // namespace dspmv
