// The product in compressed sliced ELL, a warp for each slice.
// It moves 0, 2 or 4 bytes of index and 1 or sizeof(T) bytes of value per slot, 4 bytes per step, and x and y.

#include "device/cuda/operations.hpp"
#include "device/cuda/row_product.cuh"

namespace dspmv::cuda {
namespace {

using sell::Extent;
using sell::Indexing;
using sell::lanes;

static_assert(lanes == warp_size);

constexpr int batch = 3;  // as many loads in flight as full occupancy has registers for
constexpr int multiply_block = 256;
constexpr int resident_blocks = 8;

template <Scalar T, bool is_coded>
__global__ void __launch_bounds__(multiply_block, resident_blocks)
    multiply_kernel(sell::Arrays<T> a, const T* __restrict__ x, T* __restrict__ y, Epilogue<T> epilogue) {
  const Count row = thread_index();
  const int lane = lane_index();
  if (row >= a.rows) return;
  const Extent start = a.starts[warp_index()];
  const Extent size = a.starts[warp_index() + 1] - start;
  const int steps = static_cast<int>(size.steps);

  const LocalIndex* bases = a.bases + start.steps;
  const Count first_slot = start.steps * lanes + lane;
  const auto value = [&](Count j) {
    if constexpr (is_coded) {
      return __ldg(a.table + load_once(a.codes + first_slot + j * lanes));
    } else {
      return load_once(a.values + first_slot + j * lanes);
    }
  };

  T sum = 0;
  if (size.indexing() == Indexing::run) {
    sum = row_product<batch>(steps, [&](Count j) { return __ldg(bases + j) + lane; }, value, x);
  } else if (size.indexing() == Indexing::offset) {
    const sell::Offset* offsets = a.offsets(start) + lane;
    const auto column = [&](Count j) {
      const LocalIndex base = __ldg(bases + j);
      const sell::Offset offset = load_once(offsets + j * lanes);
      return offset == sell::no_offset ? no_column : base + offset;
    };
    sum = row_product<batch>(steps, column, value, x);
  } else {
    const LocalIndex* columns = a.full_columns(start) + lane;
    sum = row_product<batch>(steps, [&](Count j) { return load_once(columns + j * lanes); }, value, x);
  }
  epilogue.store(sum, y[row]);
}

template <Scalar T>
class SellMatrix final : public sell::Matrix<T> {
 public:
  SellMatrix(Queue queue, const DeviceCsr<T>& a, sell::Plan<T> plan)
      : sell::Matrix<T>(queue.device, a.rows, std::move(plan)), queue_(queue) {
    encode_sell(queue, a, this->arrays());
  }

  void multiply(View<const T> x, View<T> y, Epilogue<T> epilogue) override {
    const sell::Arrays<T> a = this->arrays();
    const auto kernel = a.table_size > 0 ? multiply_kernel<T, true> : multiply_kernel<T, false>;
    launch<multiply_block>(queue_, a.rows, kernel, a, x.data, y.data, epilogue);
  }

 private:
  Queue queue_;
};

}  // namespace

template <Scalar T>
std::unique_ptr<LocalMatrix<T>> make_sell(Queue queue, const DeviceCsr<T>& a, sell::Plan<T> plan) {
  return std::make_unique<SellMatrix<T>>(queue, a, std::move(plan));
}

template std::unique_ptr<LocalMatrix<float>> make_sell(Queue, const DeviceCsr<float>&, sell::Plan<float>);
template std::unique_ptr<LocalMatrix<double>> make_sell(Queue, const DeviceCsr<double>&, sell::Plan<double>);

}  // namespace dspmv::cuda
