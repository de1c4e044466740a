#pragma once

// What the test of a residual needs to know of A. Everything here is collective.

#include "dist/matrix/distributed_csr.hpp"
#include "solvers/linear/residual_test.hpp"

namespace dspmv {

/// Of A / 2^exponent. `a` must outlive the result.
template <Scalar T>
RowSizes<T> measure_rows(const DistributedCsr<T>& a, int exponent);

/// The same from products with random vectors.
template <Scalar T>
RowSizes<T> estimate_rows(Operator<T>& a);

}  // namespace dspmv
