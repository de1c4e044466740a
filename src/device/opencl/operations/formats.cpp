// The products of CSR, ELL and the sliced layout with vectors.

#include <bit>

#include "device/ell.hpp"
#include "device/opencl/operations/executor.hpp"
#include "device/opencl/operations/operations.hpp"
#include "device/sell/matrix.hpp"

namespace dspmv::opencl {
namespace {

constexpr int product_group = 128;

/// Queues a product with such a grid for each Pack of a row of X. The function takes `arguments`, and then the dense
/// side.
template <Scalar T>
void run_product(Queue& queue, Function function, Grid grid, const sell::Product<T>& product,
                 const auto&... arguments) {
  const int width = product.x.width;
  const int pack_size = pack_size_for<T>(width);
  // Wider Packs take more registers. A CPU looks ahead by itself, and takes many seconds to compile long batches.
  const int on_a_gpu = pack_size * sizeof(T) > 8 ? 3 : 6;
  function.definitions = define("pack_size", pack_size) + define("is_one_pack", int{width == pack_size}) +
                         define("batch", queue.info().kind == DeviceKind::other ? 2 : on_a_gpu);
  grid.groups *= width / pack_size;
  queue.run<T>(function, grid, arguments..., product, LocalArray<T>{Count{grid.group_size} * pack_size});
}

template <Scalar T>
void add_pieces(Queue& queue, View<const sell::LongRow> long_rows, const sell::Product<T>& product) {
  // While the device has work-groups to spare, each gets only one element.
  const Count elements = long_rows.size * product.y.width;
  const Count groups =
      std::max(ceil_div(elements, usual_group), std::min(elements, Count{8} * queue.info().compute_units));
  queue.run<T>({"pieces", "add_pieces"}, {groups, usual_group}, long_rows, product.piece_sums, product.epilogue.alpha,
               product.y, LocalArray<int>{usual_group + 1}, LocalArray<Wide<T>>{usual_group});
}

/// A team of work-items takes a row. Rows that are too long for that go in pieces, as in the sliced layout.
template <Scalar T>
class CsrMatrix final : public LocalMatrix<T> {
 public:
  CsrMatrix(Queue& queue, DeviceCsr<T> a) : queue_(queue), a_(std::move(a)), team_(team_for(a_)) {
    Executor<T> executor(queue);
    plan_.longest_whole_row = team_ * most_terms_of_an_item;
    sell::cut_long_rows(executor, a_.view(), plan_);
  }

  [[nodiscard]] std::string_view format() const override { return name_of(Format::csr); }
  [[nodiscard]] Count bytes() const override { return a_.bytes() + plan_.rows_in_pieces().bytes(); }

  void reserve(int width) override {
    if (piece_sums_.size() < plan_.pieces * width) piece_sums_ = {queue_.device(), plan_.pieces * width};
  }

  void multiply(Block<const T> x, Block<T> y, Epilogue<T> epilogue) override {
    reserve(x.width);
    const sell::Product<T> product{x, x, y, epilogue, piece_sums_.data()};
    const sell::LaneAssignment<T> a = sell::assign_lanes(a_, plan_);
    run_product(queue_, {"csr", "multiply_csr"}, grid_for(Count{a_.rows} * team_, product_group), product, a, false,
                Count{a_.rows}, team_);
    run_product(queue_, {"csr", "multiply_csr"}, grid_for(plan_.pieces * sell::lanes, product_group), product, a, true,
                plan_.pieces, sell::lanes);
    add_pieces(queue_, plan_.rows_in_pieces(), product);
  }

 private:
  static constexpr int most_terms_of_an_item = sell::piece_entries / sell::lanes;

  /// So that each of its work-items has about three entries.
  static int team_for(const DeviceCsr<T>& a) {
    const Count mean_length = a.entries() / std::max(1, a.rows);
    return static_cast<int>(std::bit_ceil(static_cast<unsigned>(std::clamp<Count>(mean_length / 3, 1, sell::lanes))));
  }

  Queue& queue_;
  DeviceCsr<T> a_;
  int team_;
  sell::Plan<T> plan_;  ///< Of the long rows alone.
  Buffer<T> piece_sums_;
};

template <Scalar T>
class EllMatrix final : public ell::Matrix<T> {
 public:
  EllMatrix(Queue& queue, const DeviceCsr<T>& a, Count width)
      : ell::Matrix<T>(Executor<T>(queue), a, width), queue_(queue) {}

  void multiply(Block<const T> x, Block<T> y, Epilogue<T> epilogue) override {
    const ell::Arrays<T> a = this->arrays();
    run_product<T>(queue_, {"ell", "multiply_ell"}, grid_for(a.rows, product_group), {x, x, y, epilogue, nullptr},
                   CsrEntries<T>{a.columns, a.values}, a.width, a.stride);
  }

 private:
  Queue& queue_;
};

template <Scalar T>
class SellMatrix final : public sell::Matrix<T> {
 public:
  SellMatrix(Queue& queue, const DeviceCsr<T>& a, sell::Plan<T> plan)
      : sell::Matrix<T>(Executor<T>(queue), a, std::move(plan)), queue_(queue) {}

 private:
  void multiply_slices(const sell::Product<T>& product) override {
    const sell::Arrays<T> a = this->arrays();
    // The slices of a work-group share what their gathers bring into the cache, but it lasts as long as its slowest.
    const int group_size = this->totals().is_scattered() ? 2 * product_group : product_group;
    run_product(queue_, {"sell", "multiply_slices"}, grid_for(Count{a.slice_count} * sell::lanes, group_size), product,
                a, this->long_rows().size > 0);
    add_pieces(queue_, this->long_rows(), product);
  }

  Queue& queue_;
};

}  // namespace

template <Scalar T>
std::unique_ptr<LocalMatrix<T>> make_csr(Queue& queue, DeviceCsr<T> a) {
  return std::make_unique<CsrMatrix<T>>(queue, std::move(a));
}

template <Scalar T>
std::unique_ptr<LocalMatrix<T>> make_ell(Queue& queue, const DeviceCsr<T>& a, Count width) {
  return std::make_unique<EllMatrix<T>>(queue, a, width);
}

template <Scalar T>
std::unique_ptr<LocalMatrix<T>> make_sell(Queue& queue, const DeviceCsr<T>& a, sell::Plan<T> plan) {
  return std::make_unique<SellMatrix<T>>(queue, a, std::move(plan));
}

DSPMV_INSTANTIATE(make_csr);
DSPMV_INSTANTIATE(make_ell);
DSPMV_INSTANTIATE(make_sell);

}  // namespace dspmv::opencl
