#pragma once

// The small dense problems, on the host.

#include <vector>

#include <Eigen/Core>

#include "core/comm.hpp"
#include "core/standard.hpp"

namespace dspmv {

template <WideScalar V>
using DenseMatrix = Eigen::MatrixX<Standard<V>>;

template <WideScalar V>
using DenseVector = Eigen::VectorX<Standard<V>>;

/// Column by column.
template <Scalar T>
std::vector<T> elements_of(const auto& matrix) {
  std::vector<T> elements;
  elements.reserve(matrix.size());
  for (const auto element : matrix.reshaped()) elements.push_back(static_cast<T>(from_standard(element)));
  return elements;
}

/// A matrix that is stored row by row, as those of a Projection are.
template <WideScalar V>
auto row_by_row(const V* elements, Count rows, Count cols) {
  using RowByRow = Eigen::Matrix<Standard<V>, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  return RowByRow::Map(as_standard(elements), rows, cols);
}

/// Collective. Rank 0's elements overwrite those of the others, which have the same shape.
template <typename Number>
void share_from_root(const Comm& comm, Eigen::MatrixX<Number>& a) {
  comm.broadcast_each(std::span(reinterpret_cast<double*>(a.data()), a.size() * sizeof(Number) / sizeof(double)));
}

/// x / |x|, which for a zero is 1 or -1.
inline double phase_of(double x) {
  return std::copysign(1.0, x);
}

inline std::complex<double> phase_of(std::complex<double> z) {
  return z == 0.0 ? 1.0 : z / std::abs(z);
}

/// A = left diag(values) right^H
template <WideScalar V>
struct Decomposition {
  Eigen::VectorXd values;
  DenseMatrix<V> right;
  DenseMatrix<V> left;

  /// Those of a side: 0 is the domain's.
  [[nodiscard]] const DenseMatrix<V>& vectors(int side) const { return side == 0 ? right : left; }

  void reorder(const std::vector<int>& order) {
    *this = {values(order), right(Eigen::indexing::all, order), left(Eigen::indexing::all, order)};
  }
};

/// Collective. The singular values if there are two sides, and else the eigenvalues of the Hermitian matrix with this
/// upper triangle. Rank 0 computes for all, since hosts that round differently would soon take different decisions.
template <WideScalar V>
Decomposition<V> decompose(const Comm& comm, const DenseMatrix<V>& a, int sides);

/// The unit vector that a tall matrix shrinks most.
template <WideScalar V>
DenseVector<V> least_singular_vector(const DenseMatrix<V>& a);

}  // namespace dspmv
