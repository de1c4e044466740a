#pragma once

#include <memory>

#include "device/dense_kernels.hpp"

namespace dspmv::cpu {

template <Scalar T>
std::unique_ptr<DenseKernels<T>> make_dense_kernels();

/// As DenseKernels::jacobi.
template <WideScalar V>
Diagonalization<V> jacobi(std::vector<V> a, int n, double tolerance, int most_sweeps);

}  // namespace dspmv::cpu
