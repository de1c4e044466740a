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

template <Scalar T, int size, bool is_block>
__global__ void multiply_kernel(ell::Arrays<T> a, Operands<T, size> operands) {
  const Count row = take_row<is_block>(operands);
  if (row >= a.rows) return;
  const auto column = [&](Count j) { return load_once(a.columns + j * a.stride + row); };
  const auto value = [&](Count j) { return load_once(a.values + j * a.stride + row); };
  operands.store(row, row_product<batch>(static_cast<int>(a.width), column, value, operands));
}

template <Scalar T>
class EllMatrix final : public ell::Matrix<T> {
 public:
  EllMatrix(Queue queue, const DeviceCsr<T>& a, Count width)
      : ell::Matrix<T>(queue.device, a.rows, width), queue_(queue) {
    launch(queue, a.rows, fill_kernel<T>, a.view(), this->arrays());
  }

  void multiply(Block<const T> x, Block<T> y, Epilogue<T> epilogue) override {
    with_operands<row_pack<T>>(x, y, epilogue, [&]<int size>(Operands<T, size> operands, auto is_block) {
      launch(queue_, y.rows * operands.packs, multiply_kernel<T, size, is_block()>, this->arrays(), operands);
    });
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
