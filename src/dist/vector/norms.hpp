#pragma once

// Norms are doubles, and are infinite only if the true value is beyond a double. A NaN among the values gives NaN.

#include "core/norms.hpp"
#include "core/phases.hpp"
#include "dist/vector/vector.hpp"
#include "partition/split_matrix.hpp"

namespace dspmv {

/// Collective.
template <Scalar T>
double max_norm(const Vector<T>& x);

/// Collective.
template <Scalar T>
double two_norm(const Vector<T>& x);

/// Rank-local.
template <Scalar T>
double local_two_norm(Device& device, View<const T> x);

/// Collective.
MatrixNorms matrix_norms(const Context& context, SplitMatrix<double> a, PhaseClock& clock);

}  // namespace dspmv
