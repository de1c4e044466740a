#pragma once

// What Kernels<T> does on a GPU, as free functions, so that each family of kernels has a file of its own.

#include <memory>

#include "device/cuda/runtime.hpp"
#include "device/kernels.hpp"

namespace dspmv::cuda {

std::unique_ptr<DeviceTimer> make_total_timer(Queue queue);

/// Makes that GPU this thread's current one.
std::unique_ptr<Channel> make_channel(int ordinal, std::atomic<Count>& transferred);

template <Scalar T>
void gather(Queue queue, Block<const T> x, View<const LocalIndex> places, Block<T> packed);

template <Scalar T>
void scatter_add(Queue queue, Block<const T> packed, View<const LocalIndex> places, Block<T> y);

template <Scalar T>
double largest_magnitude(Queue queue, View<const T> x);

template <Scalar T>
double sum_of_squares(Queue queue, View<const T> x, double scale);

template <Scalar T>
DeviceCsr<T> compress(Queue queue, DeviceCoo<T> a);

template <Scalar T>
std::unique_ptr<CsrKernels<T>> make_csr_kernels(Queue queue);

template <Scalar T>
MultigridKernels<T> make_multigrid_kernels(Queue queue);

template <Scalar T>
Count longest_row(Queue queue, const DeviceCsr<T>& a);

template <Scalar T>
std::unique_ptr<LocalMatrix<T>> make_csr(Queue queue, DeviceCsr<T> a);

template <Scalar T>
std::unique_ptr<LocalMatrix<T>> make_ell(Queue queue, const DeviceCsr<T>& a, Count width);

template <Scalar T>
sell::Plan<T> plan_sell(Queue queue, const DeviceCsr<T>& a);

template <Scalar T>
std::unique_ptr<LocalMatrix<T>> make_sell(Queue queue, const DeviceCsr<T>& a, sell::Plan<T> plan);

template <Scalar T>
bool is_small_for_slices(Queue queue, const DeviceCsr<T>& a);

template <Scalar T>
std::unique_ptr<LocalMatrix<T>> make_stencil(Queue queue, const DeviceCsr<T>& a);

template <Scalar T>
std::unique_ptr<LocalMatrix<T>> make_sweep(Queue queue, const DeviceCsr<T>& a, Orientation orientation);

Workspace product_workspace();

template <Scalar T>
std::unique_ptr<CountedProduct<T>> count_product(Queue queue, SideStreams& sides, CsrView<T> a, const DeviceCsr<T>& b);

}  // namespace dspmv::cuda
