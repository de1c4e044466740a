#pragma once

#include "core/error.hpp"
#include "device/cuda/libraries.hpp"
#include "device/cuda/runtime.hpp"

namespace dspmv::baselines {

using cuda::Owned;

// NOLINTBEGIN(readability-identifier-naming)
DSPMV_IMPORT(cuda::cusparse, cusparseCreate);
DSPMV_IMPORT(cuda::cusparse, cusparseCreateConstCsr);
DSPMV_IMPORT(cuda::cusparse, cusparseCreateCsr);
DSPMV_IMPORT(cuda::cusparse, cusparseCreateDnMat);
DSPMV_IMPORT(cuda::cusparse, cusparseCreateDnVec);
DSPMV_IMPORT(cuda::cusparse, cusparseCreateSlicedEll);
DSPMV_IMPORT(cuda::cusparse, cusparseCsrSetPointers);
DSPMV_IMPORT(cuda::cusparse, cusparseDestroy);
DSPMV_IMPORT(cuda::cusparse, cusparseDestroyDnMat);
DSPMV_IMPORT(cuda::cusparse, cusparseDestroyDnVec);
DSPMV_IMPORT(cuda::cusparse, cusparseDestroySpMat);
DSPMV_IMPORT(cuda::cusparse, cusparseGetErrorString);
DSPMV_IMPORT(cuda::cusparse, cusparseSetStream);
DSPMV_IMPORT(cuda::cusparse, cusparseSpGEMM_compute);
DSPMV_IMPORT(cuda::cusparse, cusparseSpGEMM_copy);
DSPMV_IMPORT(cuda::cusparse, cusparseSpGEMM_createDescr);
DSPMV_IMPORT(cuda::cusparse, cusparseSpGEMM_destroyDescr);
DSPMV_IMPORT(cuda::cusparse, cusparseSpGEMM_estimateMemory);
DSPMV_IMPORT(cuda::cusparse, cusparseSpGEMM_workEstimation);
DSPMV_IMPORT(cuda::cusparse, cusparseSpMM);
DSPMV_IMPORT(cuda::cusparse, cusparseSpMM_bufferSize);
DSPMV_IMPORT(cuda::cusparse, cusparseSpMM_preprocess);
DSPMV_IMPORT(cuda::cusparse, cusparseSpMV);
DSPMV_IMPORT(cuda::cusparse, cusparseSpMV_bufferSize);
DSPMV_IMPORT(cuda::cusparse, cusparseSpMV_preprocess);
DSPMV_IMPORT(cuda::cusparse, cusparseSpMatGetSize);
// NOLINTEND(readability-identifier-naming)

using Handle = Owned<cusparseHandle_t, cusparseDestroy>;
using SparseDescriptor = Owned<cusparseSpMatDescr_t, cusparseDestroySpMat>;

template <Scalar T>
inline constexpr cudaDataType data_type = by_type<T>(CUDA_R_32F, CUDA_R_64F, CUDA_C_32F, CUDA_C_64F);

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
