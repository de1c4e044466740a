#include <bit>
#include <numeric>

#include "device/csr/algorithms.hpp"
#include "device/multigrid/steps.hpp"
#include "device/opencl/operations/executor.hpp"
#include "device/opencl/operations/operations.hpp"
#include "device/sell/planner.hpp"

namespace dspmv::opencl {
namespace {

template <Scalar T>
class OpenclKernels final : public Kernels<T> {
 public:
  explicit OpenclKernels(Queue& queue) : queue_(queue) {}

  DenseKernels<T>& dense() override { return *dense_; }
  CsrKernels<T>& csr() override { return csr_; }
  const MultigridKernels<T>& multigrid() override { return multigrid_; }

  void gather(Block<const T> x, View<const LocalIndex> places, Block<T> packed) override {
    queue_.run<T>({"vectors", "gather"}, grid_for(places.size * x.width), x, places, packed.data);
  }
  void scatter_add(Block<const T> packed, View<const LocalIndex> places, Block<T> y) override {
    queue_.run<T>({"vectors", "scatter_add"}, grid_for(places.size * y.width), packed.data, places, y);
  }

  double largest_magnitude(View<const T> x) override {
    const std::vector<double> parts = reduce("largest_magnitudes", x.size, x);
    return std::accumulate(parts.begin(), parts.end(), 0.0, larger_or_nan);
  }
  double sum_of_squares(View<const T> x, double scale) override {
    const std::vector<double> parts = reduce("sums_of_squares", x.size, x, scale);
    return static_cast<double>(std::accumulate(parts.begin(), parts.end(), Extended{0}));
  }
  Count longest_row(const DeviceCsr<T>& a) override {
    return static_cast<Count>(std::ranges::max(reduce("longest_rows", a.rows, a.view())));
  }

  DeviceCsr<T> compress(DeviceCoo<T> a) override {
    const Buffer<Count> order = sort_keys<Count>(queue_, a.rows, std::bit_width(static_cast<unsigned>(a.shape.rows)));
    permute(executor_, a.columns, order);
    permute(executor_, a.values, order);
    Buffer<Count> starts = starts_of_runs(executor_, std::as_const(a.rows).view(), a.shape.rows);
    return {static_cast<LocalIndex>(a.shape.cols), std::move(starts), std::move(a.columns), std::move(a.values)};
  }

  sell::Plan<T> plan_sell(const DeviceCsr<T>& a) override { return sell::make_plan(executor_, a); }
  bool is_small_for_slices(const DeviceCsr<T>& a) override {
    constexpr Count entries_that_fill_a_unit = 2048;
    return a.entries() < entries_that_fill_a_unit * queue_.info().compute_units;
  }

  std::unique_ptr<LocalMatrix<T>> make_csr(DeviceCsr<T> a) override { return opencl::make_csr(queue_, std::move(a)); }
  std::unique_ptr<LocalMatrix<T>> make_ell(const DeviceCsr<T>& a, Count width) override {
    return opencl::make_ell(queue_, a, width);
  }
  std::unique_ptr<LocalMatrix<T>> make_sell(const DeviceCsr<T>& a, sell::Plan<T> plan) override {
    return opencl::make_sell(queue_, a, std::move(plan));
  }

  [[nodiscard]] Workspace product_workspace(LocalIndex /*cols*/) const override { return opencl::product_workspace(); }
  std::unique_ptr<CountedProduct<T>> count_product(CsrView<T> a, const DeviceCsr<T>& b) override {
    return opencl::count_product(queue_, a, b);
  }

 private:
  /// What each work-group finds among so many elements.
  std::vector<double> reduce(std::string_view function, Count size, const auto&... arguments) {
    const Grid grid = grid_to_reduce(size);
    Buffer<double> parts(queue_.device(), grid.groups);
    queue_.run<T>({"vectors", function}, grid, arguments..., parts.data(), LocalArray<double>{grid.group_size});
    return download(queue_.device(), parts.view());
  }

  Queue& queue_;
  Executor<T> executor_{queue_};
  std::unique_ptr<DenseKernels<T>> dense_ = make_dense_kernels<T>(queue_);
  PortableCsrKernels<T, Executor<T>> csr_{executor_};
  MultigridKernels<T> multigrid_ = multigrid_kernels_on<T>(executor_);
};

}  // namespace

AllKernels make_all_kernels(Queue& queue) {
  return make_kernels<OpenclKernels>(queue);
}

}  // namespace dspmv::opencl
