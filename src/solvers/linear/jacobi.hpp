#pragma once

#include <optional>

#include "dist/operator.hpp"
#include "dist/vector/arithmetic.hpp"

namespace dspmv {

/// Jacobi's preconditioner, which divides each row by a number of its own. A divisor of 0 clears its row.
template <Scalar T>
class Jacobi final : public Operator<T> {
 public:
  /// Collective.
  explicit Jacobi(Vector<T> divisors)
      : Operator<T>(divisors.context(), divisors.layout(), divisors.layout()), divisors_(std::move(divisors)) {
    divide_each(inverses_, divisors_);
    divide_each(inverses_, divisors_);
  }

  [[nodiscard]] Count bytes() const override { return this->range().total() * size_of<T>; }
  void reserve(int /*width*/) override {}

  /// An epilogue costs a block like Y, which its first product takes.
  void multiply(Block<const T> x, Block<T> y, Epilogue<T> epilogue) override {
    const auto [alpha, beta, gamma] = epilogue;
    if (alpha == 1 && beta == 0 && gamma == 0) return divide(x, y);
    if (!quotient_ || quotient_->width() < y.width) quotient_.emplace(this->context(), this->range(), y.width);
    const Block<T> quotient{quotient_->view().data, y.rows, y.width};
    divide(x, quotient);
    if (beta == 0) device().clear(y.data, y.elements().bytes());
    kernels().axpby(Wide<T>(alpha), quotient.elements(), Wide<T>(beta), y.elements(), nullptr);
    if (gamma != 0) kernels().axpby(Wide<T>(gamma), x.elements(), 1, y.elements(), nullptr);
  }

 private:
  [[nodiscard]] Device& device() const { return *this->context().device; }
  [[nodiscard]] DenseKernels<T>& kernels() const { return dense_kernels_for(divisors_); }

  void divide(Block<const T> x, Block<T> y) {
    if (x.width == 1) return kernels().scale(inverses_.view(), x.elements(), y.elements());
    device().copy(y.data, x.data, x.elements().bytes());
    kernels().divide(y, divisors_.view());
  }

  Vector<T> divisors_;
  Vector<T> inverses_ = copy_of(divisors_);  ///< For a single vector, which they serve in one pass.
  std::optional<Vector<T>> quotient_;
};

}  // namespace dspmv
