#pragma once

#include <vector>

#include "core/random.hpp"
#include "device/block.hpp"
#include "device/lsqr_recurrence.hpp"
#include "device/projection.hpp"

namespace dspmv {

/// The eigenpairs of a dense matrix, on the host and in no order.
struct Diagonalization {
  std::vector<double> values;
  std::vector<double> vectors;  ///< One after another.
  int sweeps = 0;
  bool is_converged = false;
};

/// The most that one of the kernels below holds while it runs.
inline constexpr Count dense_workspace_bytes = Count{32} << 20U;

/// What solvers do with vectors. Scalars are in device memory, and only `jacobi` waits. Sums are of doubles, in a
/// fixed order. A Block has the width 1 or block_width.
template <Scalar T>
class DenseKernels {
 public:
  virtual ~DenseKernels() = default;

  /// x[i] is uniform in [-1, 1), and depends on `random` and first + i alone.
  virtual void randomize(View<T> x, Random random, Index first) = 0;

  virtual void interleave(Columns<const T> v, Block<T> w) = 0;

  /// This rank's part of `projection.sums()`.
  virtual void project(Columns<const T> v, Block<const T> w, Projection projection) = 0;

  /// W += weight V C
  virtual void add_combination(Columns<const T> v, Projection projection, double weight, Block<T> w) = 0;

  /// Finds R from the sums, and sets W = (W - V C) / R. It goes to `copy` too, unless that has no columns.
  virtual void orthonormalize(Columns<const T> v, Projection projection, Block<T> w, Columns<T> copy) = 0;

  /// The first `kept` columns become V S. S is stored column by column.
  virtual void rotate(Columns<T> v, View<const T> s, int kept) = 0;

  /// y = of_x x + of_y y. This rank's part of |y|^2 goes to `squares`, unless that is null.
  virtual void combine(View<const T> x, View<T> y, const Weights* weights, double* squares) = 0;

  /// y[i] = factors[i] x[i]; y may be x.
  virtual void scale(View<const T> factors, View<const T> x, View<T> y) = 0;

  /// Divides each row of X by its divisor, or clears it if that is 0.
  virtual void divide(Block<T> x, View<const T> divisors) = 0;

  /// y[i] becomes the largest of itself and the magnitudes in row i of X.
  virtual void keep_largest(Block<const T> x, View<T> y) = 0;

  virtual void advance(LsqrRecurrence* recurrence, LsqrRecurrence::Moment moment) = 0;

  /// Jacobi's method, in double precision, for a symmetric matrix of n rows. It has converged when the Frobenius norm
  /// off the diagonal is `tolerance` of the whole.
  [[nodiscard]] virtual Diagonalization jacobi(std::vector<double> a, int n, double tolerance, int most_sweeps) = 0;
};

/// What is left of a squared norm after this much cancellation is rounding error.
template <Scalar T>
inline constexpr double gram_noise = by_precision<T>(1e-6, 1e-14);

}  // namespace dspmv
