#pragma once

// When x counts as a solution of A x = b. docs/linear-systems.md gives the reasons.

#include <functional>
#include <limits>

#include "dist/vector/multi_vector.hpp"

namespace dspmv {

/// The 2-norm of a vector, and that which it has once every row of the system is scaled to length 1.
struct NormPair {
  double given = 0;
  double scaled = 0;

  void list_fields(auto& visit) { visit("given", given, "scaled", scaled); }
};

/// How well an x solves its system.
struct Fit {
  NormPair rhs;
  NormPair residual;
  NormPair rounding{};  ///< What that may leave of the residual. It is 0 if the tolerance is met without it.

  [[nodiscard]] NormPair relative() const {
    return {share(residual.given, rhs.given), share(residual.scaled, rhs.scaled)};
  }

  [[nodiscard]] NormPair allowed(double tolerance) const {
    return {std::max(tolerance * rhs.given, rounding.given), std::max(tolerance * rhs.scaled, rounding.scaled)};
  }

  /// The residual over what is allowed, in the norm where that is worse.
  [[nodiscard]] double excess(double tolerance) const {
    const auto [given, scaled] = allowed(tolerance);
    return larger_or_nan(share(residual.given, given), share(residual.scaled, scaled));
  }

  /// The same without allowing for rounding in the scaled norm, so that an x gains nothing by being huge.
  [[nodiscard]] double strict_excess(double tolerance) const {
    return Fit{rhs, residual, {rounding.given, 0}}.excess(tolerance);
  }

  void list_fields(auto& visit) { visit("rhs", rhs, "residual", residual, "rounding", rounding); }

 private:
  static double share(double part, double whole) { return part == 0 ? 0 : part / whole; }
};

/// What the test needs of A besides its products.
template <Scalar T>
struct RowSizes {
  Vector<T> lengths;

  /// Collective. Replaces X by |A| |X|.
  std::function<void(MultiVector<T>& x)> multiply_magnitudes;
};

/// Measures true residuals. Every member is collective.
template <Scalar T>
class ResidualTest {
 public:
  /// A residual is as small as rounding allows if it is at most this times the norm of |A| |x| + |b|.
  static constexpr double rounding_share = 4 * std::numeric_limits<Real<T>>::epsilon();

  ResidualTest(Operator<T>& a, RowSizes<T> sizes, double tolerance)
      : a_(a), sizes_(std::move(sizes)), tolerance_(std::max(tolerance, rounding_share)) {}

  [[nodiscard]] Operator<T>& matrix() const { return a_; }
  [[nodiscard]] BlockProducts<T>& products() { return products_; }
  [[nodiscard]] double tolerance() const { return tolerance_; }

  [[nodiscard]] NormPair norms_of(View<const T> column) const;

  /// b - A x
  [[nodiscard]] MultiVector<T> residual(const MultiVector<T>& b, const MultiVector<T>& x);

  /// The `fits` have the norms of b, and get those of this x.
  void measure(const MultiVector<T>& b, const MultiVector<T>& x, std::span<Fit> fits);

  /// Finds a diagonal W such that a residual with |W r| <= allowed.given is allowed in both norms. It is 1 in long
  /// rows, and larger in short ones. Returns its largest element.
  double find_weights(NormPair allowed, View<T> weights) const;

 private:
  Operator<T>& a_;
  RowSizes<T> sizes_;
  double tolerance_;
  BlockProducts<T> products_;
};

}  // namespace dspmv
