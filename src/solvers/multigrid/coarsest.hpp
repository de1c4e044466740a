#pragma once

#include "solvers/multigrid/level.hpp"

namespace dspmv {

/// A level with no more rows is solved by a dense inverse.
inline constexpr Index most_dense_rows = 100;

/// V S^-1 U^H, from a singular value decomposition, as two factors that each take a root of S. Rounded as one matrix, a
/// nearly singular direction would drown all the others.
template <Scalar T>
struct PseudoInverse {
  DistributedCsr<T> left;
  DistributedCsr<T> right;
};

/// Collective. Of such a level's scaled matrix. It leaves out the directions in which the matrix is singular, as far as
/// rounding can tell. Unless it `keeps_signs`, the matrix is Hermitian, and its eigenvalues count by their size.
template <Scalar T>
PseudoInverse<Single<T>> pseudo_inverse(const Level<T>& level, bool keeps_signs);

}  // namespace dspmv
