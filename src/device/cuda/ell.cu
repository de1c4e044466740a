// ELL, a thread for each row. A product moves sizeof(T) + 4 bytes per slot, padding included, and x and y.

#include "device/cuda/operations.hpp"
#include "device/cuda/row_product.cuh"
#include "device/ell.hpp"

namespace dspmv::cuda {
namespace {

constexpr int batch = 4;

template <Scalar T>
__global__ void fill_kernel(CsrView<T> csr, ell::Arrays<T> a) {
  if (const Count row = thread_index(); row < a.rows) a.copy_row(csr, row);
}

template <Scalar T>
__global__ void multiply_kernel(ell::Arrays<T> a, const T* __restrict__ x, T* __restrict__ y, Epilogue<T> epilogue) {
  const Count row = thread_index();
  if (row >= a.rows) return;
  const auto column = [&](Count j) { return load_once(a.columns + j * a.stride + row); };
  const auto value = [&](Count j) { return load_once(a.values + j * a.stride + row); };
  epilogue.store(row_product<batch>(static_cast<int>(a.width), column, value, x), y[row]);
}

template <Scalar T>
class EllMatrix final : public ell::Matrix<T> {
 public:
  EllMatrix(Queue queue, const DeviceCsr<T>& a, Count width)
      : ell::Matrix<T>(queue.device, a.rows, width), queue_(queue) {
    launch(queue, a.rows, fill_kernel<T>, a.view(), this->arrays());
  }

  void multiply(View<const T> x, View<T> y, Epilogue<T> epilogue) override {
    launch(queue_, y.size, multiply_kernel<T>, this->arrays(), x.data, y.data, epilogue);
  }

 private:
  Queue queue_;
};

}  // namespace

template <Scalar T>
std::unique_ptr<LocalMatrix<T>> make_ell(Queue queue, const DeviceCsr<T>& a, Count width) {
  return std::make_unique<EllMatrix<T>>(queue, a, width);
}

template std::unique_ptr<LocalMatrix<float>> make_ell(Queue, const DeviceCsr<float>&, Count);
template std::unique_ptr<LocalMatrix<double>> make_ell(Queue, const DeviceCsr<double>&, Count);

}  // namespace dspmv::cuda
