#pragma once

#include <memory>

#include "device/cuda/runtime.hpp"
#include "device/dense_kernels.hpp"

namespace dspmv::cuda {

template <Scalar T>
std::unique_ptr<DenseKernels<T>> make_dense_kernels(Queue queue);

/// As DenseKernels::run.
void interpret(Queue queue, const ScalarProgram& program, double* cells, const double* parts);

/// As DenseKernels::jacobi, by cuSOLVER's syevj or heevj.
template <WideScalar V>
Diagonalization<V> jacobi(Queue queue, std::vector<V> a, int n, double tolerance, int most_sweeps);

/// Queues V[:, :kept] = V S, where S is stored column by column.
template <Scalar T>
void rotate_columns(Queue queue, Columns<T> v, const T* s, int kept);

}  // namespace dspmv::cuda
