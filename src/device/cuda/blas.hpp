#pragma once

#include "device/block.hpp"
#include "device/cuda/libraries.hpp"
#include "device/cuda/runtime.hpp"

namespace dspmv::cuda {

/// cuBLAS, started at its first use, which most jobs never make.
class Blas {
 public:
  explicit Blas(cudaStream_t stream) : stream_(stream) {}

  /// Queues `product` = V S, where S is stored column by column.
  template <Scalar T>
  void multiply(Columns<const T> v, const T* s, Columns<T> product);

 private:
  cublasHandle_t handle();

  cudaStream_t stream_;
  Owned<cublasHandle_t, cublasDestroy> handle_;
};

}  // namespace dspmv::cuda
