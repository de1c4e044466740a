#pragma once

// What Kernels<T> does with OpenCL, as free functions, so that each family of kernels has a file of its own.

#include <memory>
#include <numeric>

#include "device/kernels.hpp"
#include "device/opencl/queue.hpp"

namespace dspmv::opencl {

AllKernels make_all_kernels(Queue& queue);

template <Scalar T>
std::unique_ptr<DenseKernels<T>> make_dense_kernels(Queue& queue);

template <WideScalar V>
Diagonalization<V> jacobi(Queue& queue, std::vector<V> a, int n, double tolerance, int most_sweeps);

template <Scalar T>
std::unique_ptr<LocalMatrix<T>> make_csr(Queue& queue, DeviceCsr<T> a);

template <Scalar T>
std::unique_ptr<LocalMatrix<T>> make_ell(Queue& queue, const DeviceCsr<T>& a, Count width);

template <Scalar T>
std::unique_ptr<LocalMatrix<T>> make_sell(Queue& queue, const DeviceCsr<T>& a, sell::Plan<T> plan);

Workspace product_workspace();

template <Scalar T>
std::unique_ptr<CountedProduct<T>> count_product(Queue& queue, CsrView<T> a, const DeviceCsr<T>& b);

/// For a kernel whose work-groups each leave a partial result. It follows from the size alone, and so does the order of
/// a sum.
inline Grid grid_to_reduce(Count size) {
  constexpr Count most_groups = reduction_bytes / size_of<double>;
  static_assert(most_groups <= most_partial_sums);
  return {std::clamp<Count>(size / (Count{4} * usual_group), 1, most_groups), usual_group};
}

/// The most neighbours in a row of a Block that one work-item takes. They divide the width.
template <Scalar T>
int pack_size_for(int width) {
  return std::gcd(width, 32 / std::max(8, int{sizeof(T)}));
}

}  // namespace dspmv::opencl
