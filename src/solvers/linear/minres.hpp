#pragma once

#include "solvers/linear/correction.hpp"

namespace dspmv {

/// Paige and Saunders' MINRES, for a Hermitian A and a Hermitian M that is definite, with either sign. The Lanczos
/// process reduces A to a tridiagonal matrix of alphas and betas, whose QR factorisation grows by a reflection in each
/// step. Its vectors v are orthogonal in the inner product of M, and have the lengths beta.
template <Scalar T>
class Minres {
 public:
  /// Collective.
  explicit Minres(Correction<T>& equation) : e_(equation) {
    e_.precondition(v_, z_);
    const Reals square = real_part(dot(v_, z_));
    sign_ = select(square > 0, 1, -1);
    beta_ = sqrt(abs(square));
    phi_bar_ = beta_;
  }

  /// Collective.
  void step() {
    e_.convergence.require(beta_ > 0);
    const Reals active = e_.convergence.active();

    // u = M v / beta
    axpby(sign_ * active / beta_, z_, 0, u_);

    // v' = A u - (beta / old beta) old v - (alpha / beta) v, where alpha = u^H A u
    e_.multiply(u_, z_);
    axpy(-beta_ / old_beta_, old_v_, z_);
    const Reals alpha = real_part(dot(u_, z_));
    old_v_.assign(v_);
    xpay(z_, -alpha / beta_, v_);

    // beta' = sqrt(v'^H M v'), which becomes 0 if M turns out not to be definite
    e_.precondition(v_, z_);
    const Reals square = sign_ * real_part(dot(v_, z_));
    old_beta_ = beta_;
    beta_ = sqrt(select(square > 0, square, 0));

    // The last two reflections turn the new column into (epsilon, delta, gamma bar, beta').
    const Reals epsilon = next_epsilon_;
    const Reals delta = (c_ * delta_bar_) + (s_ * alpha);
    const Reals gamma_bar = (s_ * delta_bar_) - (c_ * alpha);
    next_epsilon_ = s_ * beta_;
    delta_bar_ = -c_ * beta_;

    // A new one removes beta'.
    const Reals gamma = hypot(gamma_bar, beta_);
    e_.convergence.require(gamma > 0);
    c_ = gamma_bar / gamma;
    s_ = beta_ / gamma;
    const Reals phi = c_ * phi_bar_;
    phi_bar_ = s_ * phi_bar_;

    // w' = (u - epsilon old w - delta w) / gamma
    axpy(-epsilon, old_w_, u_);
    old_w_.assign(w_);
    axpby(active / gamma, u_, -delta * active / gamma, w_);

    // d += phi w', and r = s^2 r - (phi / gamma) v'
    axpy(phi, w_, e_.d);
    e_.update_residual(-phi / gamma, v_, s_ * s_);
  }

  void list_fields(auto& visit) {
    visit("sign", sign_, "beta", beta_, "old_beta", old_beta_, "c", c_, "s", s_);
    visit("delta_bar", delta_bar_, "next_epsilon", next_epsilon_, "phi_bar", phi_bar_);
  }
  void list_vectors(const auto& keep) {
    keep("v", v_), keep("old_v", old_v_), keep("z", z_), keep("w", w_), keep("old_w", old_w_);
  }

 private:
  Correction<T>& e_;
  MultiVector<T> v_ = e_.r.copy();
  MultiVector<T> old_v_ = e_.r.zeros();
  MultiVector<T> z_ = e_.r.another();  ///< M v, between steps.
  MultiVector<T> u_ = e_.r.zeros();
  MultiVector<T> w_ = e_.r.zeros();
  MultiVector<T> old_w_ = e_.r.zeros();
  Reals sign_ = e_.reals();  ///< That makes M positive.
  Reals beta_ = e_.reals();
  Reals old_beta_ = e_.reals();
  Reals c_ = e_.reals(-1);
  Reals s_ = e_.reals();
  Reals delta_bar_ = e_.reals();
  Reals next_epsilon_ = e_.reals();
  Reals phi_bar_ = e_.reals();
};

}  // namespace dspmv
