#pragma once

#include <cmath>

#include "core/portable.hpp"
#include "core/scalar.hpp"
#include "device/view.hpp"

namespace dspmv {

/// The small results of one Gram-Schmidt pass of a block W against `count` orthonormal vectors V: W = V C + Q R.
/// They are matrices, `width` wide and stored row by row, in this order: C, the Gram matrix W^H W, and R. Rows are
/// aligned as Packs are.
template <WideScalar V>
struct BasicProjection {
  V* data = nullptr;
  int count = 0;
  int width = 1;

  [[nodiscard]] Count size() const { return Count{count + (2 * width)} * width; }

  /// C and W^H W, which one reduction gives.
  [[nodiscard]] View<V> sums() const { return {data, Count{count + width} * width}; }

  [[nodiscard]] DSPMV_PORTABLE V& c(int i, int j) const { return data[(i * width) + j]; }
  [[nodiscard]] DSPMV_PORTABLE V& gram(int i, int j) const { return c(count + i, j); }
  [[nodiscard]] DSPMV_PORTABLE V& r(int i, int j) const { return c(count + width + i, j); }

  // The diagonals, which are real.
  [[nodiscard]] DSPMV_PORTABLE double squared_length(int j) const { return real_part(gram(j, j)); }
  [[nodiscard]] DSPMV_PORTABLE double pivot(int j) const { return real_part(r(j, j)); }

  /// Zero for a column of zeros, which so stays as it is.
  [[nodiscard]] DSPMV_PORTABLE double inverse_pivot(int j) const { return pivot(j) == 0 ? 0 : 1 / pivot(j); }
};

/// An element of the Gram matrix of W - V C, by Pythagoras.
template <WideScalar V>
DSPMV_ON_DEVICE V remaining_gram(BasicProjection<V> projection, int i, int j) {
  const int width = projection.width;
  const V* c = projection.data;
  V sum = c[((projection.count + i) * width) + j];
  for (int k = 0; k < projection.count; ++k) sum -= product_of(conj(c[(k * width) + i]), c[(k * width) + j]);
  return sum;
}

/// Finds R, the Cholesky factor of the Gram matrix of W - V C. A pivot that has cancelled to less than `noise` of its
/// column is raised to that: Q then has a short column for the next pass to stretch, and W = V C + Q R still holds.
/// So many `workers` share the work, and wait for each other in Team::synchronize.
template <typename Team, WideScalar V>
DSPMV_ON_DEVICE void factor_projection(BasicProjection<V> projection, double noise, int worker, int workers) {
  const int width = projection.width;
  const V* gram = projection.data + (Count{projection.count} * width);
  V* r = projection.data + (Count{projection.count + width} * width);
  for (int k = worker; k < width * width; k += workers) {
    r[k] = k / width <= k % width ? remaining_gram(projection, k / width, k % width) : static_cast<V>(0);
  }
  for (int i = 0; i < width; ++i) {
    V* row = r + (Count{i} * width);
    Team::synchronize();
    for (int j = i + worker; j < width; j += workers) {
      for (int k = 0; k < i; ++k) row[j] -= product_of(conj(r[(k * width) + i]), r[(k * width) + j]);
    }
    Team::synchronize();
    const double least = noise * real_part(gram[(i * width) + i]);
    const bool is_lost = real_part(row[i]) <= least;
    const double root = sqrt(is_lost ? least : real_part(row[i]));
    Team::synchronize();
    if (worker == 0) row[i] = static_cast<V>(root);
    for (int j = i + 1 + worker; j < width; j += workers) row[j] = is_lost ? static_cast<V>(0) : row[j] / root;
  }
}

}  // namespace dspmv
