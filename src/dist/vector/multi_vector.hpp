#pragma once

// Several vectors that go through one algorithm side by side, each with scalars of its own. The arithmetic is that of
// arithmetic.hpp, column by column. A factor is a PerColumn or a double.

#include <memory>

#include "dist/operator.hpp"
#include "dist/vector/basis.hpp"
#include "dist/vector/per_column.hpp"

namespace dspmv {

/// Each column lies in one piece, unlike those of a Vector.
template <Scalar T>
class MultiVector {
 public:
  /// Collective. Uninitialised.
  MultiVector(const Context& context, const Layout& layout, int width)
      : context_(&context),
        layout_(layout),
        storage_(collectively(context.comm, [&] { return Buffer<T>(*context.device, stride() * width); })),
        columns_{storage_.data(), layout.local_size(), stride(), width} {}

  /// Collective. The columns of a block. A single one stays where it is, and `block` must then outlive this.
  explicit MultiVector(Vector<T>& block)
      : MultiVector(block.context(), block.layout(), block.width() > 1 ? block.width() : 0) {
    if (block.width() == 1) columns_ = {block.view().data, columns_.rows, stride(), 1};
    assign(block.block());
  }

  [[nodiscard]] const Context& context() const { return *context_; }
  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] int width() const { return columns_.count; }
  [[nodiscard]] View<T> operator[](int j) { return columns_[j]; }
  [[nodiscard]] View<const T> operator[](int j) const { return columns_[j]; }
  [[nodiscard]] DenseKernels<T>& kernels() const { return device().template kernels<T>().dense(); }

  /// Collective. Some of the columns themselves, so this must outlive the result.
  [[nodiscard]] MultiVector part(int first, int count) {
    MultiVector part(*context_, layout_, 0);
    part.columns_ = {columns_[first].data, columns_.rows, stride(), count};
    return part;
  }

  /// Collective. Of the same shape, and uninitialised.
  [[nodiscard]] MultiVector another() const { return {*context_, layout_, width()}; }

  /// Collective. Of the same shape.
  [[nodiscard]] MultiVector zeros() const {
    MultiVector zeros = another();
    for (int j = 0; j < width(); ++j) zeros.clear(j);
    return zeros;
  }

  /// Collective.
  [[nodiscard]] MultiVector copy() const {
    MultiVector copy = another();
    copy.assign(*this);
    return copy;
  }

  void clear(int j) { device().clear(columns_[j].data, columns_[j].bytes()); }
  void assign(int j, View<const T> column) { device().copy(columns_[j].data, column.data, column.bytes()); }

  void assign(const MultiVector& other) {
    for (int j = 0; j < width(); ++j) assign(j, other[j]);
  }

  void assign(Block<const T> block) {
    if (block.data != columns_.data) device().template kernels<T>().csr().deinterleave(block, columns_);
  }

  void store_in(Block<T> block) const {
    if (block.data != columns_.data) kernels().interleave(columns_, block);
  }

 private:
  [[nodiscard]] Device& device() const { return *context_->device; }
  [[nodiscard]] Count stride() const { return Basis<T>::stride_for(layout_); }

  const Context* context_;
  Layout layout_;
  Buffer<T> storage_;  ///< Empty if the columns are another's.
  Columns<T> columns_;
};

/// Collective. x^H y
template <Scalar T>
Scalars<T> dot(const MultiVector<T>& x, const MultiVector<T>& y) {
  return {x.context(), x.width(), [&](int j) { return dot<T>(x.context(), x[j], y[j]); }};
}

/// y = a x + b y. Here and below, y is not x, and it must be finite even if b is 0.
template <Scalar T>
void axpby(const auto& a, const MultiVector<T>& x, const auto& b, MultiVector<T>& y) {
  for (int j = 0; j < x.width(); ++j) {
    x.kernels().axpby(Factor<T>(in_column(a, j)).coefficient(), x[j], Factor<T>(in_column(b, j)).coefficient(), y[j],
                      nullptr);
  }
}

/// y += a x
template <Scalar T>
void axpy(const auto& a, const MultiVector<T>& x, MultiVector<T>& y) {
  axpby(a, x, 1, y);
}

/// y = x + a y
template <Scalar T>
void xpay(const MultiVector<T>& x, const auto& a, MultiVector<T>& y) {
  axpby(1, x, a, y);
}

/// Collective. y = a x + b y, and |y|^2 from the same pass.
template <Scalar T>
Reals axpby_and_squared_norm(const auto& a, const MultiVector<T>& x, const auto& b, MultiVector<T>& y) {
  const auto update = [&](int j) {
    const auto of_x = Factor<T>(in_column(a, j)).coefficient();
    const auto of_y = Factor<T>(in_column(b, j)).coefficient();
    return DeviceReal::sum(x.context(),
                           [&](double* parts) { return x.kernels().axpby(of_x, x[j], of_y, y[j], parts); });
  };
  return {x.context(), x.width(), update};
}

/// y[i] = factors[i] x[i]; y may be x.
template <Scalar T>
void multiply_each(const MultiVector<T>& factors, const MultiVector<T>& x, MultiVector<T>& y) {
  for (int j = 0; j < x.width(); ++j) x.kernels().scale(factors[j], x[j], y[j]);
}

/// Applies square operators to all the columns of a MultiVector in one product, for which it interleaves them.
template <Scalar T>
class BlockProducts {
 public:
  /// Collective. y = A x
  void apply(Operator<T>& a, const MultiVector<T>& x, MultiVector<T>& y) {
    if (x.width() == 1 || a.is_foreign()) {
      for (int j = 0; j < x.width(); ++j) a.multiply(x[j], y[j], {});
      return;
    }
    if (!in_ || in_->width() != x.width()) {
      in_ = std::make_unique<Vector<T>>(x.context(), x.layout(), x.width());
      out_ = std::make_unique<Vector<T>>(x.context(), x.layout(), x.width());
    }
    a.reserve(x.width());
    x.store_in(in_->block());
    a.apply(*in_, *out_);
    y.assign(out_->block());
  }

 private:
  std::unique_ptr<Vector<T>> in_;
  std::unique_ptr<Vector<T>> out_;
};

}  // namespace dspmv
