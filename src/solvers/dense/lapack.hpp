#pragma once

// Dense problems that need LAPACK. Everything here is rank-local.

#include <functional>
#include <optional>

#include "solvers/krylov/dense_matrix.hpp"

namespace dspmv {

using ComplexMatrix = DenseMatrix<Complex<double>>;

template <WideScalar V>
DenseMatrix<V> dense_product(const DenseMatrix<V>& a, const DenseMatrix<V>& b);

/// A^-1 B, or nothing if A is singular.
template <WideScalar V>
std::optional<DenseMatrix<V>> dense_solution(DenseMatrix<V> a, DenseMatrix<V> b);

double least_singular_value(ComplexMatrix a);

/// Orthonormal columns, of which the first j span what the first j of a tall matrix do.
template <WideScalar V>
DenseMatrix<V> orthonormalized(DenseMatrix<V> a);

template <WideScalar V>
struct HermitianPairs {
  Eigen::VectorXd values;  ///< Ascending.
  DenseMatrix<V> vectors;
};

template <WideScalar V>
HermitianPairs<V> hermitian_pairs(DenseMatrix<V> a);

/// Of A x = value M x, with X^H M X = I. Nothing if M is not positive definite.
template <WideScalar V>
std::optional<HermitianPairs<V>> definite_pairs(DenseMatrix<V> a, DenseMatrix<V> m);

/// Replaces A by D^-1 A D, in which each row is about as long as its column. Returns the diagonal of D.
template <WideScalar V>
Eigen::VectorXd balance_rows_and_columns(DenseMatrix<V>& a);

/// A number for each eigenvalue.
using ByValue = std::function<double(std::complex<double>)>;

enum class Hand : std::uint8_t { right, left };

/// A = vectors form vectors^H. The form is upper triangular, but if it is real, each conjugate pair of eigenvalues is a
/// block of two rows.
template <WideScalar V>
class Schur {
 public:
  DenseMatrix<V> form;
  DenseMatrix<V> vectors;

  /// A repeated real value often comes out as a pair. It is split if it hardly differs from that, by what is
  /// `negligible`.
  static Schur of(DenseMatrix<V> a, const ByValue& negligible);

  [[nodiscard]] std::complex<double> value(Count i) const;

  /// The least number of rows, from `count` on, that splits no block.
  [[nodiscard]] int whole(int count) const;

  /// Brings `count` values of the highest level to the front, in descending order.
  void sort(const ByValue& level, int count);

  /// Of the form, for its first `count` values, which split no block. They have length 1.
  [[nodiscard]] ComplexMatrix eigenvectors(int count, Hand hand) const;

 private:
  [[nodiscard]] bool is_second_of_pair(Count i) const { return i > 0 && i < form.rows() && form(i, i - 1) != 0.0; }
};

}  // namespace dspmv
