#pragma once

#include <optional>

#include "device/kernels.hpp"
#include "dist/operator.hpp"

namespace dspmv {

/// A real operator as one on complex vectors. A block of w complex vectors is one of 2w real ones as it lies in memory,
/// so nothing is copied, and the matrix stays real.
template <RealScalar R>
class Complexified final : public Operator<Complex<R>> {
 public:
  using T = Complex<R>;

  /// `a` must outlive it, and must take blocks.
  explicit Complexified(Operator<R>& a) : Operator<T>(a.context(), a.domain(), a.range()), a_(a) {
    if (a.is_foreign()) throw failure("a real operator that takes one vector at a time cannot take complex ones");
  }

  [[nodiscard]] Count bytes() const override { return a_.bytes(); }
  void reserve(int width) override { a_.reserve(2 * width); }

  /// Factors that are not real mix the parts. They cost a block like Y, which their first product takes.
  void multiply(Block<const T> x, Block<T> y, Epilogue<T> epilogue) override {
    const auto [alpha, beta, gamma] = epilogue;
    if (alpha.im == 0 && beta.im == 0 && gamma.im == 0) {
      a_.multiply(as_real<const R>(x), as_real<R>(y), {alpha.re, beta.re, gamma.re});
      return;
    }
    if (!product_ || product_->width() < y.width) product_.emplace(this->context(), this->range(), y.width);
    const Block<T> product{product_->view().data, y.rows, y.width};
    a_.multiply(as_real<const R>(x), as_real<R>(product), {});
    if (beta == 0) this->context().device->clear(y.data, y.elements().bytes());
    combine(alpha, product, beta, y);
    if (gamma != 0) combine(gamma, x, 1, y);
  }

 private:
  template <typename Part, typename Element>
  static Block<Part> as_real(Block<Element> block) {
    return {reinterpret_cast<Part*>(block.data), block.rows, 2 * block.width};
  }

  /// Y = a X + b Y
  void combine(Accumulator<T> a, Block<const T> x, Accumulator<T> b, Block<T> y) {
    this->context().device->template kernels<T>().dense().axpby(a, x.elements(), b, y.elements(), nullptr);
  }

  Operator<R>& a_;
  std::optional<Vector<T>> product_;
};

}  // namespace dspmv
