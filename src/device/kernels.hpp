#pragma once

#include <memory>

#include "core/portable.hpp"
#include "device/csr/kernels.hpp"
#include "device/dense_kernels.hpp"
#include "device/local_matrix.hpp"
#include "device/local_product.hpp"

namespace dspmv {

namespace sell {
template <Scalar T>
struct Plan;
}

template <Scalar T>
struct MultigridKernels;

/// A maximum that a NaN on either side survives.
DSPMV_PORTABLE inline double larger_or_nan(double a, double b) {
  return a > b || a != a ? a : b;
}

/// The most that a reduction holds while it runs.
inline constexpr Count reduction_bytes = 8192;

/// All that a back end computes. Members that return a number wait for it; the others only queue work.
template <Scalar T>
class Kernels {
 public:
  virtual ~Kernels() = default;

  [[nodiscard]] virtual DenseKernels<T>& dense() = 0;
  [[nodiscard]] virtual CsrKernels<T>& csr() = 0;
  [[nodiscard]] virtual const MultigridKernels<T>& multigrid() = 0;

  /// packed[i] = x[places[i]], row by row.
  virtual void gather(Block<const T> x, View<const LocalIndex> places, Block<T> packed) = 0;

  /// y[places[i]] += packed[i], where no place occurs twice.
  virtual void scatter_add(Block<const T> packed, View<const LocalIndex> places, Block<T> y) = 0;

  /// max |x[i]|; NaN if there is one.
  [[nodiscard]] virtual double largest_magnitude(View<const T> x) = 0;

  /// sum |scale x[i]|^2, in double precision and in a fixed order.
  [[nodiscard]] virtual double sum_of_squares(View<const T> x, double scale) = 0;

  /// The entries of each row keep their order. With them, it holds up to five times the bytes of the result.
  [[nodiscard]] virtual DeviceCsr<T> compress(DeviceCoo<T> a) = 0;

  [[nodiscard]] virtual Count longest_row(const DeviceCsr<T>& a) = 0;
  [[nodiscard]] virtual sell::Plan<T> plan_sell(const DeviceCsr<T>& a) = 0;

  [[nodiscard]] virtual std::unique_ptr<LocalMatrix<T>> make_csr(DeviceCsr<T> a) = 0;
  [[nodiscard]] virtual std::unique_ptr<LocalMatrix<T>> make_ell(const DeviceCsr<T>& a, Count width) = 0;
  [[nodiscard]] virtual std::unique_ptr<LocalMatrix<T>> make_sell(const DeviceCsr<T>& a, sell::Plan<T> plan) = 0;

  // Formats that a back end need not have. Each is null unless it is the fastest for this matrix.

  [[nodiscard]] virtual std::unique_ptr<LocalMatrix<T>> make_stencil(const DeviceCsr<T>& /*a*/) { return nullptr; }

  /// For single vectors only.
  [[nodiscard]] virtual std::unique_ptr<LocalMatrix<T>> make_sweep(const DeviceCsr<T>& /*a*/,
                                                                   Orientation /*orientation*/) {
    return nullptr;
  }

  /// Whether CSR is faster than slices, which have too little work for all the device's threads.
  [[nodiscard]] virtual bool is_small_for_slices(const DeviceCsr<T>& /*a*/) { return false; }

  /// For a product whose result has `cols` columns.
  [[nodiscard]] virtual Workspace product_workspace(LocalIndex cols) const = 0;
  [[nodiscard]] virtual std::unique_ptr<CountedProduct<T>> count_product(CsrView<T> a, const DeviceCsr<T>& b) = 0;
};

}  // namespace dspmv
