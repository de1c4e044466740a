#pragma once

#include <cmath>

#include "core/portable.hpp"
#include "core/scalar.hpp"
#include "device/view.hpp"

namespace dspmv {

/// The small results of one Gram-Schmidt pass of a block W against `count` orthonormal vectors V: W = V C + Q R.
/// They are matrices, `width` wide and stored row by row, in this order: C, the Gram matrix W^H W, and R. Rows are
/// aligned as Packs are.
template <WideScalar Sum>
struct BasicProjection {
  Sum* data = nullptr;
  int count = 0;
  int width = 1;

  [[nodiscard]] Count size() const { return Count{count + (2 * width)} * width; }

  /// C and W^H W, which one reduction gives.
  [[nodiscard]] View<Sum> sums() const { return {data, Count{count + width} * width}; }

  [[nodiscard]] DSPMV_PORTABLE Sum& c(int i, int j) const { return data[(i * width) + j]; }
  [[nodiscard]] DSPMV_PORTABLE Sum& gram(int i, int j) const { return c(count + i, j); }
  [[nodiscard]] DSPMV_PORTABLE Sum& r(int i, int j) const { return c(count + width + i, j); }

  // The diagonals, which are real.
  [[nodiscard]] DSPMV_PORTABLE double squared_length(int j) const { return real_part(gram(j, j)); }
  [[nodiscard]] DSPMV_PORTABLE double pivot(int j) const { return real_part(r(j, j)); }

  /// Finds R, the Cholesky factor of the Gram matrix of W - V C. A pivot that has cancelled to less than `noise` of its
  /// column is raised to that: Q then has a short column for the next pass to stretch, and W = V C + Q R still holds.
  /// So many `lanes` share the work, and wait for each other in `barrier`.
  template <typename Barrier>
  DSPMV_ON_DEVICE void factor(double noise, int lane, int lanes, Barrier barrier) const {
    for (int k = lane; k < width * width; k += lanes) r(k / width, k % width) = remainder(k / width, k % width);
    for (int i = 0; i < width; ++i) {
      barrier();
      for (int j = i + lane; j < width; j += lanes) {
        for (int k = 0; k < i; ++k) r(i, j) -= conj(r(k, i)) * r(k, j);
      }
      barrier();
      const bool is_lost = pivot(i) <= noise * squared_length(i);
      const double root = sqrt(is_lost ? noise * squared_length(i) : pivot(i));
      barrier();
      if (lane == 0) r(i, i) = root;
      for (int j = i + 1 + lane; j < width; j += lanes) r(i, j) = is_lost ? 0 : r(i, j) / root;
    }
  }

  /// Zero for a column of zeros, which so stays as it is.
  [[nodiscard]] DSPMV_PORTABLE double inverse_pivot(int j) const { return pivot(j) == 0 ? 0 : 1 / pivot(j); }

 private:
  /// The upper triangle of the Gram matrix of W - V C, by Pythagoras.
  [[nodiscard]] DSPMV_PORTABLE Sum remainder(int i, int j) const {
    if (i > j) return 0;
    Sum sum = gram(i, j);
    for (int k = 0; k < count; ++k) sum -= conj(c(k, i)) * c(k, j);
    return sum;
  }
};

/// Of vectors of T.
template <Scalar T>
using Projection = BasicProjection<Accumulator<T>>;

}  // namespace dspmv
