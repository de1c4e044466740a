#pragma once

#include "solvers/multigrid/level.hpp"

namespace dspmv {

/// A level with no more rows is solved by a dense inverse.
inline constexpr Index most_dense_rows = 128;

/// Collective. The pseudo-inverse of such a level's scaled matrix. It leaves out the directions in which the matrix is
/// singular, as far as rounding can tell.
template <Scalar T>
DistributedCsr<Single<T>> dense_inverse(const Level<T>& level);

}  // namespace dspmv
