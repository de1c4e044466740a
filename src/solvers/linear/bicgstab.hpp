#pragma once

#include "solvers/linear/correction.hpp"

namespace dspmv {

/// Van der Vorst's BiCGStab, preconditioned from the right. The shadow residual is the first r with a little noise,
/// without which it would break down on a b that has few elements.
template <Scalar T>
class Bicgstab {
 public:
  /// Collective.
  explicit Bicgstab(Correction<T>& equation) : e_(equation) {
    e_.weigh_rows();
    for (int j = 0; j < shadow_.width(); ++j) {
      shadow_.kernels().randomize(shadow_[j], random_for(Purpose::probe, 0), shadow_.layout().owned().begin);
    }
    const Reals share = sqrt(real_part(dot(e_.r, e_.r)) * (0.01 / static_cast<double>(shadow_.layout().total())));
    xpay(e_.r, share, shadow_);
  }

  /// Collective.
  void step() {
    // p = r + beta (p - omega v), where beta = (rho' / rho) (alpha / omega) and rho' = shadow^H r
    const Scalars<T> rho = dot(shadow_, e_.r);
    axpy(-omega_, v_, p_);
    xpay(e_.r, (rho / rho_) * (alpha_ / omega_), p_);
    rho_ = rho;

    // y = M p and v = A y. Then d += alpha y and r -= alpha v, where alpha = rho / shadow^H v.
    e_.precondition(p_, y_);
    e_.multiply(y_, v_);
    alpha_ = rho / dot(shadow_, v_) * e_.convergence.active();
    axpy(alpha_, y_, e_.d);
    axpy(-alpha_, v_, e_.r);

    // y = M r and t = A y. Then d += omega y and r -= omega t, where omega = t^H r / t^H t minimises r.
    e_.precondition(e_.r, y_);
    e_.multiply(y_, t_);
    omega_ = dot(t_, e_.r) / real_part(dot(t_, t_)) * e_.convergence.active();
    axpy(omega_, y_, e_.d);
    e_.update_residual(-omega_, t_, 1);
    e_.convergence.require(abs(alpha_) > 0 && abs(omega_) > 0);
  }

  void list_fields(auto& visit) { visit("rho", rho_, "alpha", alpha_, "omega", omega_); }
  void list_vectors(const auto& keep) { keep("shadow", shadow_), keep("p", p_), keep("v", v_); }

 private:
  Correction<T>& e_;
  MultiVector<T> shadow_ = e_.r.another();
  MultiVector<T> p_ = e_.r.zeros();
  MultiVector<T> v_ = e_.r.zeros();
  MultiVector<T> y_ = e_.r.another();
  MultiVector<T> t_ = e_.r.another();
  Scalars<T> rho_ = e_.scalars();
  Scalars<T> alpha_ = e_.scalars();
  Scalars<T> omega_ = e_.scalars();
};

}  // namespace dspmv
