#pragma once

#include <algorithm>
#include <cmath>

#include "device/kernels.hpp"

namespace dspmv {

/// The 2-norm of a vector, and that which it has once every row of the system is scaled to length 1.
struct NormPair {
  double given = 0;
  double scaled = 0;

  void list_fields(auto& visit) { visit("given", given, "scaled", scaled); }
};

/// How well an x solves A x = b.
struct Fit {
  NormPair rhs;
  NormPair residual;
  NormPair rounding{};            ///< What that may leave of the residual. It is 0 if the tolerance is met without it.
  double soft_forces = INFINITY;  ///< What the soft rows of a model exert, scaled as its stiff rows are.

  /// What a residual is held against. Beside b alone, one that moves a whole stiff part may seem small.
  [[nodiscard]] NormPair yardstick() const { return {rhs.given, std::min(rhs.scaled, soft_forces)}; }

  [[nodiscard]] NormPair relative() const { return residual_over(yardstick()); }
  [[nodiscard]] NormPair relative_to_rhs() const { return residual_over(rhs); }

  [[nodiscard]] NormPair allowed(double tolerance) const {
    const auto [given, scaled] = yardstick();
    return {std::max(tolerance * given, rounding.given), std::max(tolerance * scaled, rounding.scaled)};
  }

  /// The residual over what is allowed.
  [[nodiscard]] NormPair excess(double tolerance) const { return residual_over(allowed(tolerance)); }

  [[nodiscard]] double worst_excess(double tolerance) const {
    const auto [given, scaled] = excess(tolerance);
    return larger_or_nan(given, scaled);
  }

  void list_fields(auto& visit) {
    visit("rhs", rhs, "residual", residual, "rounding", rounding, "soft_forces", soft_forces);
  }

 private:
  [[nodiscard]] NormPair residual_over(NormPair whole) const {
    return {residual.given == 0 ? 0 : residual.given / whole.given,
            residual.scaled == 0 ? 0 : residual.scaled / whole.scaled};
  }
};

}  // namespace dspmv
