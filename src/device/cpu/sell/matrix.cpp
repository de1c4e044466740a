#include "device/cpu/executor.hpp"
#include "device/cpu/formats.hpp"
#include "device/cpu/sell/product.hpp"

namespace dspmv::cpu {
namespace {

template <Scalar T>
class SellMatrix final : public sell::Matrix<T> {
 public:
  SellMatrix(Device& device, const DeviceCsr<T>& a, sell::Plan<T> plan, Simd simd)
      : sell::Matrix<T>(Executor(device), a, std::move(plan)), simd_(simd) {}

 private:
  void multiply_slices(const sell::Product<T>& product) override {
    const sell::Arrays<T> all = this->arrays();
    parallel_product(all.slice_count, this->totals().slots * sell::lanes * product.x.width, [&](Range slices) {
      sell::Arrays<T> part = all;
      part.slices += slices.begin;
      part.slice_count = static_cast<int>(slices.size());
      cpu::multiply_slices(simd_, part, product);
    });
    add_pieces(product);
  }

  void add_pieces(const sell::Product<T>& product) const {
    const View<const sell::LongRow> rows = this->long_rows();
    const Count width = product.y.width;
    for (Count i = 0; i < rows.size; ++i) {
      for (Count vector = 0; vector < width; ++vector) {
        ExtendedOf<T> sum = 0;
        for (Count piece = rows.data[i].first_piece; piece < rows.data[i + 1].first_piece; ++piece) {
          sum += product.piece_sums[piece * width + vector];
        }
        product.y.data[rows.data[i].row * width + vector] += product.epilogue.alpha * static_cast<T>(sum);
      }
    }
  }

  Simd simd_;
};

}  // namespace

template <Scalar T>
sell::Plan<T> plan_sell(Device& device, const DeviceCsr<T>& a) {
  Executor executor(device);
  return sell::make_plan(executor, a);
}

template <Scalar T>
std::unique_ptr<LocalMatrix<T>> make_sell(Device& device, const DeviceCsr<T>& a, sell::Plan<T> plan, Simd simd) {
  return std::make_unique<SellMatrix<T>>(device, a, std::move(plan), simd);
}

DSPMV_INSTANTIATE(plan_sell);
DSPMV_INSTANTIATE(make_sell);

}  // namespace dspmv::cpu
