#pragma once

#include <complex>
#include <span>

#include "dist/vector/basis.hpp"
#include "solvers/pencil/pencil.hpp"

namespace dspmv {

/// Of a vector x with x^H M x = 1 if the pencil is Hermitian, and else of length 1.
struct PairMeasure {
  std::complex<double> value;
  double unit = 1;      ///< By what the column must be divided to become that x.
  double residual = 0;  ///< |A x - value M x|
  double relative = 0;  ///< The same, as the tolerance means it.
  double scale = 0;     ///< About |x|^H |A| |x|, the pair's own norm of A.
  double error = 0;     ///< Of the value. Without symmetry, it must still be multiplied by the condition number.
  double noise = 0;     ///< About what rounding leaves of that error.

  [[nodiscard]] bool is_known_to(double share) const { return error <= share * std::abs(value); }
};

/// Measures columns of a basis as eigenvectors, each with fresh products. Every member is collective.
template <Scalar T>
class PairGauge {
 public:
  explicit PairGauge(const Pencil<T>& pencil);

  /// For up to the pencil's width of columns. Without `values` the pencil is Hermitian, and they are Rayleigh
  /// quotients.
  std::vector<PairMeasure> measure_block(Basis<T>& basis, int first, int width,
                                         std::span<const std::complex<double>> values = {});

  /// Those of the last block.
  [[nodiscard]] Block<T> residuals(int width) { return r_(width); }

  /// The same for the first `count` columns.
  std::vector<PairMeasure> measure(Basis<T>& basis, int count, std::span<const std::complex<double>> values = {});

 private:
  /// Sums over the rows, which are queued one after another and fetched together.
  class Sums;

  Pencil<T> pencil_;
  Basis<T> columns_;  ///< A block of X, and then one of M X.
  WorkBlock<T> x_;
  WorkBlock<T> r_;
  WorkBlock<T> work_;

  // Divisors of the rows.
  Vector<T> for_error_;
  Vector<T> for_scale_;
  Vector<T> for_noise_;
};

}  // namespace dspmv
