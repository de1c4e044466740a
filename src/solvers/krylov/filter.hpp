#pragma once

#include <cmath>
#include <vector>

#include "dist/operator.hpp"
#include "solvers/krylov/which.hpp"

namespace dspmv {

/// The polynomial p for which a Krylov space of p(A) is built: Chebyshev's, which keeps the unwanted levels within
/// [-1, 1] and grows fastest outside. The degree is odd, so that p is monotonic on both sides: a value beyond the far
/// end cannot pass for a wanted one. Degree 1 changes nothing but the sign, which makes the smallest values the
/// largest.
class Filter {
 public:
  /// The `top` level grows by about e^growth. A filter with more than this spends products on values that are apart
  /// already, but takes fewer steps.
  static constexpr double gentle_growth = 3;

  explicit Filter(Which which) : which_(which) {}

  /// For a spectrum whose levels lie between `far` and about `top`.
  Filter(Which which, int degree, double top, double far, double growth = gentle_growth);

  /// The growth of the `top` level for each degree of a filter that damps all below the level `cut`.
  static double growth_per_degree(Which which, double cut, double top, double far);

  /// The nearest odd degree for a gentle filter with that cut.
  static int degree_for(Which which, double cut, double top, double far);

  /// A gentle one that lets four times as much of the spectrum through.
  [[nodiscard]] Filter weakened() const;

  bool operator==(const Filter&) const = default;

  [[nodiscard]] int degree() const { return degree_; }
  [[nodiscard]] double far() const { return far_; }

  /// Which values of p(A) stand for the wanted ones of A.
  [[nodiscard]] Which which_image() const { return which_ == Which::magnitude ? which_ : Which::largest; }

  /// From a level of A to one of p(A), and back. All that is damped is taken to lie at the cut.
  [[nodiscard]] double image(double level) const;
  [[nodiscard]] double preimage(double image) const;

  /// Below this level of p(A) a value is too near the damped ones to converge, or to stand for one of A.
  [[nodiscard]] double least_trusted() const { return degree_ == 1 ? -INFINITY : 1.3; }

  /// A level that is sure to rise above that in a Krylov space.
  [[nodiscard]] double surely_trusted() const { return least_trusted() + 0.2; }

  /// The residual of a trusted pair in A is at most this times that in p(A).
  [[nodiscard]] double residual_scale(double image) const;

  /// What a trusted pair at `image` gains in residual in A for each part that it takes of one at `other`.
  [[nodiscard]] double cost_of_blending(double image, double other, double residual_of_other) const;

  /// Collective. Y = p(A) X, by the three-term recurrence within the products. X is overwritten.
  template <Scalar T>
  void apply(Operator<T>& a, Block<T> x, Block<T> y) const {
    const double scale = (which_ == Which::smallest ? -1 : 1) / radius_;
    const double shift = -center_ / radius_;
    a.multiply(x, y, {static_cast<T>(scale), 0, static_cast<T>(shift)});
    for (int done = 1; done < degree_; ++done, std::swap(x, y)) {
      a.multiply(y, x, {static_cast<T>(2 * scale), -1, static_cast<T>(2 * shift)});
    }
  }

  void list_fields(auto& visit) {
    visit("degree", degree_, "top", top_, "far", far_, "center", center_, "radius", radius_);
  }

 private:
  Which which_;
  int degree_ = 1;
  double top_ = 0;
  double far_ = 0;
  double center_ = 0;  ///< Of the damped levels.
  double radius_ = 1;
};

}  // namespace dspmv
