// The product in compressed sliced ELL, a thread for each Pack of each row.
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
constexpr int resident_blocks_if_wide = 5;

template <Scalar T, int pack_size, bool is_block, bool is_coded>
__global__ void __launch_bounds__(multiply_block, is_block ? resident_blocks_if_wide : resident_blocks)
    multiply_kernel(sell::Arrays<T> a, Operands<T, pack_size> operands) {
  const Count row = take_row<is_block>(operands);
  if (row >= a.rows) return;
  const int lane = static_cast<int>(row) % lanes;
  const Extent start = a.starts[row / lanes];
  const Extent size = a.starts[row / lanes + 1] - start;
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

  Pack<T, pack_size> sum{};
  if (size.indexing() == Indexing::run) {
    sum = row_product<batch>(steps, [&](Count j) { return __ldg(bases + j) + lane; }, value, operands);
  } else if (size.indexing() == Indexing::offset) {
    const sell::Offset* offsets = a.offsets(start) + lane;
    const auto column = [&](Count j) {
      const LocalIndex base = __ldg(bases + j);
      const sell::Offset offset = load_once(offsets + j * lanes);
      return offset == sell::no_offset ? no_column : base + offset;
    };
    sum = row_product<batch>(steps, column, value, operands);
  } else {
    const LocalIndex* columns = a.full_columns(start) + lane;
    sum = row_product<batch>(steps, [&](Count j) { return load_once(columns + j * lanes); }, value, operands);
  }
  operands.store(row, sum);
}

template <Scalar T>
class SellMatrix final : public sell::Matrix<T> {
 public:
  SellMatrix(Queue queue, const DeviceCsr<T>& a, sell::Plan<T> plan)
      : sell::Matrix<T>(queue.device, a.rows, std::move(plan)), queue_(queue) {
    encode_sell(queue, a, this->arrays());
  }

  void multiply(Block<const T> x, Block<T> y, Epilogue<T> epilogue) override {
    const sell::Arrays<T> a = this->arrays();
    with_operands<row_pack<T>>(x, y, epilogue, [&]<int size>(Operands<T, size> operands, auto is_block) {
      const auto kernel =
          a.table_size > 0 ? multiply_kernel<T, size, is_block(), true> : multiply_kernel<T, size, is_block(), false>;
      launch<multiply_block>(queue_, y.rows * operands.packs, kernel, a, operands);
    });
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
