#pragma once

#include <functional>
#include <limits>

#include "dist/vector/multi_vector.hpp"
#include "solvers/linear/fit.hpp"

namespace dspmv {

/// What the test needs of A besides its products.
template <Scalar T>
struct RowSizes {
  Vector<T> lengths;

  /// Collective. Replaces an X that has no negative or complex element by |A| X.
  std::function<void(MultiVector<T>& x)> multiply_magnitudes;
};

/// Measures true residuals. Every member is collective.
template <Scalar T>
class ResidualTest {
 public:
  static constexpr double epsilon = std::numeric_limits<Real<T>>::epsilon();

  /// A residual is as small as rounding allows if it is at most this times the norm of |A| |x| + |b|.
  static constexpr double rounding_share = 4 * epsilon;

  /// `contrast` is that between the stiff and the soft rows.
  ResidualTest(Operator<T>& a, RowSizes<T> sizes, double tolerance, double contrast);

  [[nodiscard]] Operator<T>& matrix() const { return a_; }
  [[nodiscard]] BlockProducts<T>& products() { return products_; }
  [[nodiscard]] double tolerance() const { return tolerance_; }
  [[nodiscard]] double longest_row() const { return longest_row_; }
  [[nodiscard]] View<const T> row_lengths() const { return sizes_.lengths.view(); }

  [[nodiscard]] NormPair norms_of(View<const T> column) const;

  /// b - A x
  [[nodiscard]] MultiVector<T> residual(const MultiVector<T>& b, const MultiVector<T>& x);

  /// The `fits` have the norms of b, and get those of this x.
  void measure(const MultiVector<T>& b, const MultiVector<T>& x, std::span<Fit> fits);

  /// What A x gains if each entry of A is rounded in the way that goes with the signs of x.
  [[nodiscard]] MultiVector<T> perturbation(const MultiVector<T>& solution);

  /// Finds the diagonal W that stretches each shorter row to this length, and returns its largest element. Then |W r|
  /// is at least |r|, and at least the length times the scaled norm of r.
  [[nodiscard]] double find_weights(double length, View<T> weights) const;

  [[nodiscard]] MultiVector<T> ones_like(const MultiVector<T>& x) const;

 private:
  /// The x whose sensitivity to rounding stands for that of this one.
  [[nodiscard]] MultiVector<T> probed_for(const MultiVector<T>& x) const;

  Operator<T>& a_;
  RowSizes<T> sizes_;
  double tolerance_;
  double contrast_;
  double longest_row_;
  BlockProducts<T> products_;
};

}  // namespace dspmv
