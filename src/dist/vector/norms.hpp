#pragma once

// Norms are doubles, and are infinite only if the true value is beyond a double. A NaN among the values gives NaN.

#include "dist/vector/vector.hpp"

namespace dspmv {

// Collective. Of an array of which each rank holds a part.
template <Scalar T>
double largest_magnitude(const Context& context, View<const T> part);
template <Scalar T>
double root_of_squares(const Context& context, View<const T> part);

/// Collective.
template <Scalar T>
double max_norm(const Vector<T>& x) {
  return largest_magnitude(x.context(), x.view());
}

/// Collective.
template <Scalar T>
double two_norm(const Vector<T>& x) {
  return root_of_squares(x.context(), x.view());
}

/// Rank-local.
template <Scalar T>
double local_two_norm(Device& device, View<const T> x);

}  // namespace dspmv
