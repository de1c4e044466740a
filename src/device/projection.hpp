#pragma once

#include <cmath>

#include "core/portable.hpp"
#include "device/view.hpp"

namespace dspmv {

/// The small results of one Gram-Schmidt pass of a block W against `count` orthonormal vectors V: W = V C + Q R.
/// They are matrices of doubles, `width` wide and stored row by row, in this order: C, the Gram matrix W^T W, and R.
/// Rows are aligned as Packs are.
struct Projection {
  double* data = nullptr;
  int count = 0;
  int width = 1;

  [[nodiscard]] Count size() const { return Count{count + (2 * width)} * width; }

  /// C and W^T W, which one reduction gives.
  [[nodiscard]] View<double> sums() const { return {data, Count{count + width} * width}; }

  [[nodiscard]] DSPMV_PORTABLE double& c(int i, int j) const { return data[(i * width) + j]; }
  [[nodiscard]] DSPMV_PORTABLE double& gram(int i, int j) const { return c(count + i, j); }
  [[nodiscard]] DSPMV_PORTABLE double& r(int i, int j) const { return c(count + width + i, j); }

  /// An entry of the Gram matrix of W - V C, by Pythagoras, in the place of R.
  DSPMV_PORTABLE void find_remainder(int i, int j) const {
    double sum = gram(i, j);
    for (int k = 0; k < count; ++k) sum -= c(k, i) * c(k, j);
    r(i, j) = sum;
  }

  /// Turns the remainder into its Cholesky factor. A pivot that has cancelled to less than `noise` of its column is
  /// raised to that: Q then has a short column for the next pass to stretch, and W = V C + Q R still holds.
  DSPMV_PORTABLE void factor(double noise) const {
    for (int i = 0; i < width; ++i) {
      for (int k = 0; k < i; ++k) {
        for (int j = i; j < width; ++j) r(i, j) -= r(k, i) * r(k, j);
        r(i, k) = 0;
      }
      const bool is_lost = r(i, i) <= noise * gram(i, i);
      r(i, i) = sqrt(is_lost ? noise * gram(i, i) : r(i, i));
      for (int j = i + 1; j < width; ++j) r(i, j) = is_lost ? 0 : r(i, j) / r(i, i);
    }
  }

  /// Zero for a column of zeros, which so stays as it is.
  [[nodiscard]] DSPMV_PORTABLE double inverse_pivot(int j) const { return r(j, j) == 0 ? 0 : 1 / r(j, j); }
};

}  // namespace dspmv
