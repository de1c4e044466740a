#pragma once

#include <functional>

#include "dist/operator.hpp"
#include "dist/vector/arithmetic.hpp"
#include "dist/vector/basis.hpp"

namespace dspmv {

/// Collective. The same for any number of ranks.
template <Scalar T>
Vector<T> random_vector(const Context& context, const Layout& layout, Random random) {
  Basis<T> column(context, layout, 1);
  column.randomize(0, random);
  Vector<T> vector(context, layout);
  column.load(0, vector.block());
  return vector;
}

/// The coefficients of Lanczos' method for P^1/2 A P^1/2, where A is Hermitian and P is positive semidefinite. It keeps
/// no basis. Every member that is not const is collective.
template <Scalar T>
class LanczosRecurrence {
 public:
  /// Sets z = P r. It may change r by what P annihilates.
  using Precondition = std::function<void(Vector<T>& r, Vector<T>& z)>;

  /// The first Lanczos vector is P^1/2 `start`.
  LanczosRecurrence(Operator<T>& a, Vector<T> start, Precondition precondition)
      : a_(a), precondition_(std::move(precondition)), r_(std::move(start)) {
    measure(0);
  }

  /// Returns the next element of the diagonal.
  double step() {
    axpby<T>(1 / beta_, z_, 0, q_);
    a_.apply(q_, before_, {1, static_cast<T>(-beta_ / beta_before_), 0});
    const double alpha = real_part(dot(q_, before_).value());
    axpy<T>(-alpha / beta_, r_, before_);
    std::swap(r_, before_);
    beta_before_ = beta_;
    measure(alpha);
    return alpha;
  }

  /// The element beside it, or before any step the length of the first vector. It is not a number if P has turned out
  /// to be indefinite. No step may follow unless it is positive.
  [[nodiscard]] double beta() const { return beta_; }

  /// P^1/2 times the Lanczos vector of the last step.
  [[nodiscard]] const Vector<T>& direction() const { return q_; }

 private:
  void measure(double alpha) {
    precondition_(r_, z_);
    const double square = real_part(dot(r_, z_).value());
    const double noise = std::numeric_limits<Real<T>>::epsilon() * alpha;
    beta_ = std::abs(square) <= noise * noise ? 0 : std::sqrt(square);
  }

  Operator<T>& a_;
  Precondition precondition_;
  Vector<T> r_;
  Vector<T> before_ = Vector<T>::zeros(r_.context(), r_.layout());
  Vector<T> z_ = copy_of(before_);
  Vector<T> q_ = copy_of(before_);
  double beta_ = 0;
  double beta_before_ = INFINITY;
};

}  // namespace dspmv
