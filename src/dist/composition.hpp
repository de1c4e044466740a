#pragma once

// Square operators that are made of others, which must outlive them.

#include <optional>
#include <vector>

#include "dist/operator.hpp"
#include "dist/vector/arithmetic.hpp"
#include "dist/vector/multi_vector.hpp"

namespace dspmv {

/// Room for a block of any width up to the reserved one.
template <Scalar T>
class WorkBlock {
 public:
  /// Collective.
  void reserve(const Operator<T>& a, int width) {
    if (!vector_ || vector_->width() < width) vector_.emplace(a.context(), a.range(), width);
  }

  // NOLINTBEGIN(bugprone-unchecked-optional-access): it has been reserved
  [[nodiscard]] Block<T> operator()(int width) { return {vector_->view().data, vector_->layout().local_size(), width}; }
  // NOLINTEND(bugprone-unchecked-optional-access)

 private:
  std::optional<Vector<T>> vector_;
};

/// Queues Y = a X + b Y, where Y may hold anything if b is 0.
template <Scalar T>
void combine(const Context& context, Wide<T> a, Block<const T> x, Wide<T> b, Block<T> y) {
  if (a == 1 && b == 0) return context.device->copy(y.data, x.data, y.elements().bytes());
  if (b == 0) context.device->clear(y.data, y.elements().bytes());
  context.device->kernels<T>().dense().axpby(a, x.elements(), b, y.elements(), nullptr);
}

/// A - shift M, where M is the identity if it is null.
template <Scalar T>
class Shifted final : public Operator<T> {
 public:
  Shifted(Operator<T>& a, Operator<T>* m, double shift)
      : Operator<T>(a.context(), a.domain(), a.range()), a_(a), m_(m), shift_(static_cast<Real<T>>(shift)) {}

  [[nodiscard]] bool is_foreign() const override { return a_.is_foreign(); }
  [[nodiscard]] Count bytes() const override { return a_.bytes() + (m_ == nullptr ? 0 : m_->bytes()); }

  void reserve(int width) override {
    a_.reserve(width);
    if (m_ != nullptr) m_->reserve(width);
  }

  void multiply(Block<const T> x, Block<T> y, Epilogue<T> epilogue) override {
    const T factor = -shift_ * epilogue.alpha;
    if (m_ == nullptr) epilogue.gamma += factor;
    a_.multiply(x, y, epilogue);
    if (m_ != nullptr) m_->multiply(x, y, {factor, 1, 0});
  }

 private:
  Operator<T>& a_;
  Operator<T>* m_;
  Real<T> shift_;
};

/// A foreign operator as one that takes blocks. No step may record it.
template <Scalar T>
class ColumnByColumn final : public Operator<T> {
 public:
  explicit ColumnByColumn(Operator<T>& a) : Operator<T>(a.context(), a.domain(), a.range()), a_(a) {}

  [[nodiscard]] Count bytes() const override { return a_.bytes(); }
  void reserve(int /*width*/) override { a_.reserve(1); }

  void multiply(Block<const T> x, Block<T> y, Epilogue<T> epilogue) override {
    MultiVector<T> in(this->context(), this->domain(), x.width);
    MultiVector<T> out = in.another();
    in.assign(x);
    if (epilogue.beta != 0) out.assign(y);
    for (int j = 0; j < x.width; ++j) a_.multiply(in[j], out[j], epilogue);
    out.store_in(y);
  }

 private:
  Operator<T>& a_;
};

/// The product of some factors, of which the last is applied first. Null ones are left out, but one must remain.
template <Scalar T>
class Product final : public Operator<T> {
 public:
  explicit Product(std::vector<Operator<T>*> factors) : Product(*first_of(factors), factors) {}

  [[nodiscard]] bool is_foreign() const override { return std::ranges::any_of(factors_, &Operator<T>::is_foreign); }

  [[nodiscard]] Count bytes() const override {
    Count total = 0;
    for (const Operator<T>* factor : factors_) total += factor->bytes();
    return total;
  }

  void reserve(int width) override {
    for (Operator<T>* factor : factors_) factor->reserve(width);
    for (std::size_t i = 1; i < std::min<std::size_t>(factors_.size(), 3); ++i) work_.at(i % 2).reserve(*this, width);
  }

  void multiply(Block<const T> x, Block<T> y, Epilogue<T> epilogue) override {
    reserve(x.width);
    Block<const T> so_far = x;
    for (std::size_t i = factors_.size() - 1; i > 0; --i) {
      const Block<T> next = work_.at(i % 2)(x.width);
      factors_[i]->multiply(so_far, next, {});
      so_far = next;
    }
    factors_.front()->multiply(so_far, y, {epilogue.alpha, epilogue.beta, 0});
    if (epilogue.gamma != 0) combine<T>(this->context(), epilogue.gamma, x, 1, y);
  }

 private:
  static Operator<T>* first_of(std::vector<Operator<T>*>& factors) {
    std::erase(factors, nullptr);
    return factors.front();
  }

  Product(const Operator<T>& first, const std::vector<Operator<T>*>& factors)
      : Operator<T>(first.context(), first.range(), first.range()), factors_(factors) {}

  std::vector<Operator<T>*> factors_;
  std::array<WorkBlock<T>, 2> work_;
};

}  // namespace dspmv
