// All kernels are built for the same cards, so one that does nothing shows whether a card can run them.

#include "device/cuda/runtime.hpp"

namespace dspmv::cuda {
namespace {

__global__ void empty_kernel() {}

}  // namespace

cudaError_t load_a_kernel() {
  cudaFuncAttributes attributes{};
  return cudaFuncGetAttributes(&attributes, empty_kernel);
}

bool can_start_early() {
  thread_local int asked_of = -1;
  thread_local bool can = false;
  int ordinal = 0;
  check(cudaGetDevice(&ordinal), "describing the GPU");
  if (ordinal != asked_of) {
    cudaFuncAttributes attributes{};
    check(cudaFuncGetAttributes(&attributes, empty_kernel), "describing a kernel");
    can = attributes.ptxVersion >= 90;
    asked_of = ordinal;
  }
  return can;
}

}  // namespace dspmv::cuda
