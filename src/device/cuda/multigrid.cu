#include "device/cuda/executor.cuh"
#include "device/cuda/operations.hpp"
#include "device/multigrid/steps.hpp"

namespace dspmv::cuda {

template <Scalar T>
MultigridKernels<T> make_multigrid_kernels(Queue queue) {
  return multigrid_kernels_on<T>(Executor(queue));
}

DSPMV_INSTANTIATE(make_multigrid_kernels);

}  // namespace dspmv::cuda
