#pragma once

// The degrees of a graph. A complex edge counts by its magnitude.

#include <vector>

#include "verify/preprocessing.hpp"

namespace dspmv {

/// What a part of an edge adds to a degree, unless the graph is a complex average.
template <ExtendedScalar E>
Extended weight_of(E part) {
  if constexpr (std::floating_point<E>) {
    return part;
  } else {
    return magnitude(part);
  }
}

/// Of these `vertices` of the graph (A + A^H) / 2, in the source's units. An edge has its two halves in different
/// rows of A, and their magnitudes do not add up. So it takes one pass to count the halves, and one for as many
/// vertices as have `held_entries` of them.
template <Scalar T>
  requires is_complex<T>
std::vector<Extended> degrees_of_average(const MatrixSource& source, const RowSelection& vertices,
                                         Count held_entries = default_held_entries);

}  // namespace dspmv
