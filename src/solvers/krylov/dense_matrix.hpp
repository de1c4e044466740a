#pragma once

// The small dense problems, on the host.

#include <span>
#include <vector>

#include <Eigen/Core>

#include "core/comm.hpp"

namespace dspmv {

using DenseMatrix = Eigen::MatrixXd;

inline std::span<const double> elements_of(const DenseMatrix& a) {
  return {a.data(), static_cast<std::size_t>(a.size())};
}

/// A = left diag(values) right^T
struct Decomposition {
  Eigen::VectorXd values;
  DenseMatrix right;
  DenseMatrix left;

  /// Those of a side: 0 is the domain's.
  [[nodiscard]] const DenseMatrix& vectors(int side) const { return side == 0 ? right : left; }

  void reorder(const std::vector<int>& order);
};

/// Collective. The singular values if there are two sides, and else the eigenvalues from the upper triangle.
/// Rank 0 computes for all, since hosts that round differently would soon take different decisions.
Decomposition decompose(const Comm& comm, const DenseMatrix& a, int sides);

/// The unit vector that a tall matrix shrinks most.
Eigen::VectorXd least_singular_vector(const DenseMatrix& a);

}  // namespace dspmv
