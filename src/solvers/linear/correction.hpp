#pragma once

#include "dist/vector/multi_vector.hpp"
#include "solvers/linear/convergence.hpp"

namespace dspmv {

/// The projection x -= along (measure^H x) / (measure^H along), for each column. Every member is collective.
template <Scalar T>
class Centring {
 public:
  Centring(MultiVector<T> measure, MultiVector<T> along) : measure_(std::move(measure)), along_(std::move(along)) {}

  void apply(MultiVector<T>& x) const { axpy(dot(measure_, x) * factors_, along_, x); }

 private:
  MultiVector<T> measure_;
  MultiVector<T> along_;
  Reals factors_ = Reals(along_.context(), along_.width(), -1) / real_part(dot(measure_, along_));
};

/// A d = r, as a method solves it from d = 0. The method keeps r the residual of d, by a recurrence. Its size is
/// |W r|, where W is diagonal and may differ between the columns. Every member is collective.
template <Scalar T>
class Correction {
 public:
  /// The preconditioner M is about A^-1. Without it, M = I, and without `weights`, W = I.
  Correction(Operator<T>& a, Operator<T>* preconditioner, BlockProducts<T>& products, MultiVector<T> residual,
             std::unique_ptr<MultiVector<T>> weights, Convergence start)
      : r(std::move(residual)),
        convergence(std::move(start)),
        a_(a),
        preconditioner_(preconditioner),
        products_(products),
        weights_(std::move(weights)) {
    if (weights_) work_ = std::make_unique<MultiVector<T>>(r.another());
  }

  /// y = A x
  void multiply(const MultiVector<T>& x, MultiVector<T>& y) {
    products_.apply(a_, x, y);
    if (has_weighted_rows_) multiply_each(*weights_, y, y);
  }

  /// y = M x
  void precondition(const MultiVector<T>& x, MultiVector<T>& y) {
    if (has_weighted_rows_) {
      work_->assign(x);
      for (int j = 0; j < x.width(); ++j) x.kernels().divide((*work_)[j], (*weights_)[j]);
    }
    const MultiVector<T>& input = has_weighted_rows_ ? *work_ : x;
    preconditioner_ != nullptr ? products_.apply(*preconditioner_, input, y) : y.assign(input);
  }

  /// r = a x + b r, which ends a step.
  void update_residual(const auto& a, const MultiVector<T>& x, const auto& b) {
    if (!weights_ || has_weighted_rows_) {
      convergence.note(sqrt(axpby_and_squared_norm(a, x, b, r)));
      return;
    }
    axpby(a, x, b, r);
    multiply_each(*weights_, r, *work_);
    convergence.note(sqrt(real_part(dot(*work_, *work_))));
  }

  /// For a method that needs no symmetry. From now on A, M and r stand for W A, M W^-1 and W r, so that the method
  /// minimises the norm that counts.
  void weigh_rows() {
    has_weighted_rows_ = weights_ != nullptr;
    if (has_weighted_rows_) multiply_each(*weights_, r, r);
  }

  [[nodiscard]] Reals reals(double value = 0) const { return {r.context(), r.width(), value}; }
  [[nodiscard]] Scalars<T> scalars(double value = 0) const { return {r.context(), r.width(), value}; }

  /// A, or else the preconditioner if that runs code that is not ours.
  [[nodiscard]] const Operator<T>& slowest_operator() const {
    return preconditioner_ != nullptr && preconditioner_->is_foreign() ? *preconditioner_ : a_;
  }

  MultiVector<T> r;
  MultiVector<T> d = r.zeros();
  Convergence convergence;
  std::unique_ptr<Centring<T>> centring;  ///< Makes the sum of r 0, if A annihilates the constants.

 private:
  Operator<T>& a_;
  Operator<T>* preconditioner_;
  BlockProducts<T>& products_;
  std::unique_ptr<MultiVector<T>> weights_;
  std::unique_ptr<MultiVector<T>> work_;
  bool has_weighted_rows_ = false;
};

}  // namespace dspmv
