#pragma once

// The scalars of LSQR, which live and advance on the device. The names are those of Paige and Saunders (1982).

#include <cmath>
#include <cstdint>

#include "core/portable.hpp"
#include "core/types.hpp"

namespace dspmv {

/// For y = of_x x + of_y y.
struct Weights {
  double of_x = 0;
  double of_y = 1;
};

enum class LsqrStop : std::uint8_t { running, compatible, optimal, condition, iterations };

/// u and v are never normalised, which saves a pass over each: their norms go into the weights of the next update.
struct LsqrRecurrence {
  enum class Moment : std::uint8_t { after_u, after_v };

  double tolerance = 0;
  double condition_limit = 0;
  double rhs_norm = 0;
  double frobenius = 0;  ///< Of A. The estimate of its norm would outgrow that as orthogonality is lost.
  Count most_steps = 0;

  // Squared norms, as the updates leave them. One reduction, early in the next step, serves the first three.
  double u_squares = 0;
  double x_squares = 0;
  double w_squares = 0;
  double v_squares = 0;

  Weights u{-1, 1};  ///< At first, b - A x.
  Weights v{};
  Weights x{};
  Weights w{};

  Count steps = 0;
  bool has_begun = false;
  LsqrStop stop = LsqrStop::running;
  double alpha = 0;
  double beta = 0;
  double rho_bar = 0;
  double phi_bar = 0;  ///< The norm of the residual r.
  double b_squares = 0;
  double d_squares = 0;
  double optimality = 1;  ///< |A^T r| / (|A| |r|)
  double condition = 0;

  [[nodiscard]] DSPMV_PORTABLE double a_norm() const { return fmin(sqrt(b_squares), frobenius); }

  DSPMV_PORTABLE void advance(Moment moment) {
    if (moment == Moment::after_u && has_begun && stop == LsqrStop::running) stop = judge();
    if (stop != LsqrStop::running) {
      u = v = x = w = {};
    } else if (moment == Moment::after_u) {
      beta = sqrt(u_squares);
      v = {inverse(beta), -beta * inverse(alpha)};
    } else {
      has_begun ? rotate() : begin();
      u = {inverse(alpha), -alpha * inverse(beta)};
    }
  }

  /// All but the limits, the stop and the squares, which a run that resumes finds again.
  void list_fields(auto& visit) {
    for (Weights* weights : {&u, &v, &x, &w}) visit(weights->of_x, weights->of_y);
    visit(steps, has_begun, alpha, beta, rho_bar, phi_bar, b_squares, d_squares, optimality, condition);
  }

 private:
  DSPMV_PORTABLE static double inverse(double norm) { return norm == 0 ? 0 : 1 / norm; }

  /// Of the last step, whose norm of x has only now been summed.
  [[nodiscard]] DSPMV_PORTABLE LsqrStop judge() const {
    if (phi_bar <= tolerance * (rhs_norm + (a_norm() * sqrt(x_squares)))) return LsqrStop::compatible;
    if (optimality <= tolerance) return LsqrStop::optimal;
    if (condition > condition_limit) return LsqrStop::condition;
    return steps >= most_steps ? LsqrStop::iterations : LsqrStop::running;
  }

  DSPMV_PORTABLE void begin() {
    has_begun = true;
    rho_bar = alpha = sqrt(v_squares);
    phi_bar = beta;
    optimality = alpha == 0 ? 0 : 1;
    w = {inverse(alpha), 0};
  }

  /// The plane rotation that removes beta from the bidiagonal matrix.
  DSPMV_PORTABLE void rotate() {
    ++steps;
    b_squares += (alpha * alpha) + (beta * beta);
    alpha = sqrt(v_squares);
    const double rho = hypot(rho_bar, beta);
    const double cosine = rho_bar / rho;
    const double sine = beta / rho;
    x = {cosine * phi_bar / rho, 1};
    w = {inverse(alpha), -sine * alpha / rho};
    rho_bar = -cosine * alpha;
    phi_bar *= sine;
    d_squares += w_squares / (rho * rho);
    optimality = fabs(rho_bar) / a_norm();
    condition = a_norm() * sqrt(d_squares);
  }
};

}  // namespace dspmv
