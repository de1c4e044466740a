#pragma once

#include <memory>

#include "device/dense_kernels.hpp"

namespace dspmv::cpu {

template <Scalar T>
std::unique_ptr<DenseKernels<T>> make_dense_kernels();

/// As DenseKernels::jacobi.
Diagonalization jacobi(std::vector<double> a, int n, double tolerance, int most_sweeps);

}  // namespace dspmv::cpu
