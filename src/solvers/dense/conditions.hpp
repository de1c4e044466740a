#pragma once

// Eigenvectors without symmetry, and how far their values can be trusted. Everything here is rank-local.

#include "solvers/dense/lapack.hpp"
#include "solvers/eigen/spectrum.hpp"

namespace dspmv {

using ComplexValues = std::vector<std::complex<double>>;

/// As Schur::eigenvectors. The copies of a value, which lie within a `tie` of it, get orthonormal vectors if it has
/// that many. Back substitution alone leaves them at any angle.
template <WideScalar V>
ComplexMatrix independent_eigenvectors(const Schur<V>& schur, int count, Hand hand, const ByValue& tie);

/// For each value, 1 / |y^H M x| of its unit vectors. For values within a `tie` of each other it is the same for their
/// two subspaces. `overlaps` is Y^H M X.
std::vector<double> condition_numbers(const ComplexValues& values, const ComplexValues& left_values,
                                      const ComplexMatrix& overlaps, const ByValue& tie);

}  // namespace dspmv
