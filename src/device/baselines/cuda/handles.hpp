#pragma once

#include <cusparse.h>

#include "core/error.hpp"
#include "device/cuda/runtime.hpp"

namespace dspmv::baselines {

using cuda::Owned;

using Handle = Owned<cusparseHandle_t, cusparseDestroy>;
using SparseDescriptor = Owned<cusparseSpMatDescr_t, cusparseDestroySpMat>;

template <Scalar T>
inline constexpr cudaDataType data_type = by_type<T>(CUDA_R_32F, CUDA_R_64F);

inline void check_cusparse(cusparseStatus_t status) {
  if (status != CUSPARSE_STATUS_SUCCESS) throw failure("cuSPARSE failed: {}", cusparseGetErrorString(status));
}

inline Handle make_handle(cudaStream_t stream) {
  cusparseHandle_t created = nullptr;
  check_cusparse(cusparseCreate(&created));
  Handle handle(created);
  check_cusparse(cusparseSetStream(created, stream));
  return handle;
}

}  // namespace dspmv::baselines
