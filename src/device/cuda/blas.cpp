#include "device/cuda/blas.hpp"

#include "core/error.hpp"

namespace dspmv::cuda {
namespace {

void check_cublas(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) throw failure("cuBLAS failed: {}", cublasGetStatusString(status));
}

}  // namespace

cublasHandle_t Blas::handle() {
  if (!handle_) {
    cublasHandle_t created = nullptr;
    check_cublas(cublasCreate(&created));
    handle_.reset(created);
    check_cublas(cublasSetStream(created, stream_));
  }
  return handle_.get();
}

template <Scalar T>
void Blas::multiply(Columns<const T> v, const T* s, Columns<T> product) {
  const T one = 1;
  const T zero = 0;
  const auto gemm = by_type<T>(cublasSgemm_64, cublasDgemm_64);
  check_cublas(gemm(handle(), CUBLAS_OP_N, CUBLAS_OP_N, v.rows, product.count, v.count, &one, v.data, v.stride, s,
                    v.count, &zero, product.data, product.stride));
}

#define DSPMV_GEMM_OF(T, unused) template void Blas::multiply(Columns<const T>, const T*, Columns<T>);
DSPMV_FOR_EACH_SCALAR(DSPMV_GEMM_OF, )

}  // namespace dspmv::cuda
