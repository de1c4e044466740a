#include <cub/device/device_select.cuh>

#include "device/csr/algorithms.hpp"
#include "device/cuda/executor.cuh"
#include "device/cuda/operations.hpp"

namespace dspmv::cuda {

std::vector<Index> Executor::distinct(Buffer<Index> indices) const {
  Buffer<Index> spare(device(), indices.size());
  Buffer<Count> count(device(), 1);
  cub::DoubleBuffer keys(indices.data(), spare.data());
  with_workspace(queue_, [&](void* workspace, std::size_t& size) {
    return cub::DeviceRadixSort::SortKeys(workspace, size, keys, indices.size(), 0, 64, queue_.stream);
  });
  with_workspace(queue_, [&](void* workspace, std::size_t& size) {
    return cub::DeviceSelect::Unique(workspace, size, keys.Current(), keys.Alternate(), count.data(), indices.size(),
                                     queue_.stream);
  });
  return download(device(), View<Index>{keys.Alternate(), download_one(device(), count.data())});
}

template <Scalar T>
std::unique_ptr<CsrKernels<T>> make_csr_kernels(Queue queue) {
  return std::make_unique<PortableCsrKernels<T, Executor>>(Executor(queue));
}

DSPMV_INSTANTIATE(make_csr_kernels);

}  // namespace dspmv::cuda
