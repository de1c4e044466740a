#pragma once

#include "solvers/linear/correction.hpp"

namespace dspmv {

/// Conjugate gradients, for a Hermitian A and M that are definite, with either sign. This is the flexible form, whose
/// beta is Polak and Ribiere's: it makes p conjugate to its predecessor even if M is not quite linear.
template <Scalar T>
class ConjugateGradients {
 public:
  explicit ConjugateGradients(Correction<T>& equation) : e_(equation) {}

  /// Collective.
  void step() {
    // z = M r. If A annihilates the constants, no step could remove one from r, and steps that try diverge.
    if (e_.centring) e_.centring->apply(e_.r);
    e_.precondition(e_.r, z_);

    // p = z + beta p, where beta = -(A p)^H z / p^H A p
    xpay(z_, -dot(q_, z_) / curvature_, p_);

    // q = A p. If p^H q is zero or changes its sign, A is not definite.
    e_.multiply(p_, q_);
    const Reals curvature = real_part(dot(p_, q_));
    const Scalars<T> slope = dot(p_, e_.r);
    e_.convergence.require(abs(curvature) > 0 && curvature_ / curvature >= 0);
    curvature_ = curvature;

    // d += alpha p and r -= alpha q, where alpha = p^H r / p^H A p
    const Scalars<T> alpha = slope / curvature * e_.convergence.active();
    axpy(alpha, p_, e_.d);
    e_.update_residual(-alpha, q_, 1);
  }

  void list_fields(auto& visit) { visit("curvature", curvature_); }
  void list_vectors(const auto& keep) { keep("p", p_), keep("q", q_); }

 private:
  Correction<T>& e_;
  MultiVector<T> z_ = e_.r.another();
  MultiVector<T> p_ = e_.r.zeros();
  MultiVector<T> q_ = e_.r.zeros();
  Reals curvature_ = e_.reals();
};

}  // namespace dspmv
