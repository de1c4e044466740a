#include <limits>

#include <Eigen/SparseCore>

#include "core/error.hpp"
#include "core/standard.hpp"
#include "core/threads.hpp"
#include "device/baselines/libraries.hpp"

namespace dspmv::baselines {
namespace {

/// With the 32-bit row starts that Eigen has by default.
template <Scalar T>
class EigenMatrix final : public LocalMatrix<T> {
 public:
  EigenMatrix(Device& device, DeviceCsr<T> a) : a_(std::move(a)), starts_(device, a_.starts.size()) {
    std::copy_n(a_.starts.data(), starts_.size(), starts_.data());
    a_.starts = {};
  }

  [[nodiscard]] std::string_view format() const override { return name_of(Spmv::eigen); }
  [[nodiscard]] Count bytes() const override { return a_.bytes() + starts_.bytes(); }

  void multiply(Block<const T> x, Block<T> y, Epilogue<T> epilogue) override {
    if (epilogue.alpha != 1 || epilogue.beta != 0 || epilogue.gamma != 0) throw failure("Eigen's product is A x alone");
    using Element = Standard<T>;
    using Vector = Eigen::VectorX<Element>;
    using RowByRow = Eigen::Matrix<Element, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
    // The ranges are those that Eigen gives to OpenMP, whose library every other job would have to load too.
    const Count tasks = a_.entries() * x.width > 20'000 ? 4 * ThreadPool::size() : 1;
    const auto multiply_rows = [&](Range rows) {
      const int* starts = starts_.data() + rows.begin;
      const Eigen::Map<const Eigen::SparseMatrix<Element, Eigen::RowMajor>> part(
          rows.size(), a_.cols, starts[rows.size()] - starts[0], starts, a_.columns.data(),
          as_standard(a_.values.data()));
      Element* out = as_standard(y.data + (rows.begin * y.width));
      if (x.width == 1) {
        Vector::Map(out, rows.size()).noalias() = part * Vector::Map(as_standard(x.data), x.rows);
      } else {
        RowByRow::Map(out, rows.size(), y.width).noalias() = part * RowByRow::Map(as_standard(x.data), x.rows, x.width);
      }
    };
    parallel_ranges(y.rows, multiply_rows, 1 + (y.rows / tasks));
  }

 private:
  DeviceCsr<T> a_;
  Buffer<int> starts_;
};

}  // namespace

template <Scalar T>
std::unique_ptr<LocalMatrix<T>> make_eigen(Device& device, DeviceCsr<T> a) {
  if (a.entries() > std::numeric_limits<int>::max()) throw bad_input("too many entries for Eigen's 32-bit indices");
  return std::make_unique<EigenMatrix<T>>(device, std::move(a));
}

DSPMV_INSTANTIATE(make_eigen);

}  // namespace dspmv::baselines
