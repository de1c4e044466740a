#include "device/cuda/executor.cuh"
#include "device/cuda/operations.hpp"
#include "device/cuda/sell/product.hpp"

namespace dspmv::cuda {
namespace {

template <Scalar T>
class SellMatrix final : public sell::Matrix<T> {
 public:
  SellMatrix(Queue queue, const DeviceCsr<T>& a, sell::Plan<T> plan)
      : sell::Matrix<T>(Executor(queue), a, std::move(plan)),
        queue_(queue),
        groups_(make_groups(queue, this->arrays(), this->totals(), this->cols())) {}

  [[nodiscard]] Count bytes() const override {
    return sell::Matrix<T>::bytes() + groups_.list.bytes() + groups_.slices.bytes();
  }

 private:
  void multiply_slices(const sell::Product<T>& product) override {
    cuda::multiply_slices<T>(queue_, this->arrays(), groups_, product);
    add_pieces(queue_, this->long_rows(), product);
  }

  Queue queue_;
  Groups groups_;
};

}  // namespace

/// A lane takes a row's entries a few at a time, and waits for memory in between. The threads of CSR take all at once,
/// and get through so many entries in the time of each of those steps.
template <Scalar T>
bool is_small_for_slices(Queue queue, const DeviceCsr<T>& a) {
  constexpr Count longest_that_matters = 90;  // by which a large matrix has enough other slices to hide the waits
  const Count entries_for_a_step = 212 * Count{attribute_of_gpu(cudaDevAttrMultiProcessorCount)};
  const Count steps = a.entries() / entries_for_a_step;
  return steps < longest_that_matters && (steps == 0 || steps < longest_row(queue, a));
}

template <Scalar T>
sell::Plan<T> plan_sell(Queue queue, const DeviceCsr<T>& a) {
  Executor executor(queue);
  return sell::make_plan(executor, a);
}

template <Scalar T>
std::unique_ptr<LocalMatrix<T>> make_sell(Queue queue, const DeviceCsr<T>& a, sell::Plan<T> plan) {
  return std::make_unique<SellMatrix<T>>(queue, a, std::move(plan));
}

DSPMV_INSTANTIATE(is_small_for_slices);
DSPMV_INSTANTIATE(plan_sell);
DSPMV_INSTANTIATE(make_sell);

}  // namespace dspmv::cuda
