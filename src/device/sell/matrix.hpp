#pragma once

#include "device/kernels.hpp"
#include "device/sell/planner.hpp"

namespace dspmv::sell {

/// The dense side of a product with slices.
template <Scalar T>
struct Product {
  Block<const T> source;  ///< X, in the order of the slices' columns.
  Block<const T> x;
  Block<T> y;
  Epilogue<T> epilogue;
  T* piece_sums;  ///< A block with a row for each piece.
};

/// Owns the arrays; each back end multiplies.
template <Scalar T>
class Matrix : public LocalMatrix<T> {
 public:
  [[nodiscard]] std::string_view format() const final { return name_of(Format::sell); }
  [[nodiscard]] Count bytes() const override { return plan_.bytes(); }

  void reserve(int width) final {
    if (width <= width_) return;
    renumbered_x_ = {device_, plan_.renumbering.old_columns.size() * width};
    piece_sums_ = {device_, plan_.pieces * width};
    width_ = width;
  }

  void multiply(Block<const T> x, Block<T> y, Epilogue<T> epilogue) final {
    reserve(x.width);
    Product<T> product{x, x, y, epilogue, piece_sums_.data()};
    if (const Buffer<LocalIndex>& order = plan_.renumbering.old_columns; !order.empty()) {
      const Block<T> renumbered{renumbered_x_.data(), order.size(), x.width};
      device_.kernels<T>().gather(x, order.view(), renumbered);
      product.source = renumbered;
    }
    multiply_slices(product);
  }

 protected:
  template <typename Executor>
  Matrix(Executor executor, const DeviceCsr<T>& a, Plan<T> plan)
      : device_(executor.device()),
        rows_(a.rows),
        cols_(plan.renumbering.old_columns.empty() ? a.cols : plan.renumbering.old_columns.size()),
        plan_(std::move(plan)),
        records_(device_, (plan_.totals.record_units * record_unit) + record_margin),
        values_(device_, plan_.totals.value_units * lanes) {
    encode(executor, a, plan_, arrays());
    plan_.renumbering.entry_columns = {};
    plan_.common_table.codes = {};
    plan_.sorted_rows = {};
    plan_.origins = {};
  }

  [[nodiscard]] Count cols() const { return cols_; }
  [[nodiscard]] const Totals& totals() const { return plan_.totals; }

  /// The element after the last has the end of its pieces.
  [[nodiscard]] View<const LongRow> long_rows() const { return plan_.rows_in_pieces(); }

  [[nodiscard]] Arrays<T> arrays() {
    return {rows_,          static_cast<int>(plan_.slices.size()), plan_.slices.data(), records_.data(),
            values_.data(), plan_.common_table.values.view()};
  }

 private:
  virtual void multiply_slices(const Product<T>& product) = 0;

  Device& device_;
  LocalIndex rows_;
  Count cols_;
  Plan<T> plan_;
  Buffer<std::byte> records_;
  Buffer<T> values_;

  int width_ = 0;  ///< That these have room for.
  Buffer<T> renumbered_x_;
  Buffer<T> piece_sums_;
};

}  // namespace dspmv::sell
