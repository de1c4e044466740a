#pragma once

// The scalars of LSQR, which live and advance on the device. The names are those of Paige and Saunders (1982).

#include <cmath>
#include <cstdint>

#include "dist/vector/device_scalar.hpp"

namespace dspmv {

enum class LsqrStop : std::uint8_t {
  running,
  compatible,
  optimal,
  condition,
  iterations,
  // The host finds these.
  stagnation,
  rounding,  ///< x is as good as the precision allows, and that is not good enough.
};

/// When the recurrence stops, besides at its limits.
struct LsqrGoal {
  double compatibility = 0;        ///< Of |r| / (|b| + |A| |x|)
  double optimality = 0;           ///< Of |A^H r| / (|A| |r|)
  double largest_norm = INFINITY;  ///< The most that |A| counts for in those two.
  double residual = 0;             ///< Of |r|
  double gradient = 0;             ///< Of |A^H r|

  /// From this step on, any new low of either ratio will do. So it goes on only while it has stalled.
  double enough_steps = INFINITY;
  double least_singular_value = 0;  ///< A smaller one counts as the condition limit.
};

/// Where a recurrence stands, on the host.
struct LsqrStatus {
  LsqrGoal goal{};
  double condition_limit = 0;
  double rhs_norm = 0;
  double frobenius = 0;  ///< Of A. The estimate of its norm would outgrow that as orthogonality is lost.
  Count most_steps = 0;

  LsqrStop stop = LsqrStop::running;
  Count steps = 0;
  double alpha = 0;
  double beta = 0;
  double rho_bar = 0;
  double phi_bar = 0;  ///< The norm of the residual r.
  double b_squares = 0;
  double d_squares = 0;

  // The longest combination of the directions d that has been found, as in Meurant and Tichy (2019): its squared
  // length, and its product with the next direction, but for a factor of 1 / rho.
  double longest_squares = 0;
  double overlap = 0;

  double lowest = INFINITY;  ///< Of the goal's two ratios, to within a factor of 2.

  [[nodiscard]] double a_norm() const { return std::fmin(std::sqrt(b_squares), frobenius); }

  /// |A^H r| / (|A| |r|), which counts as 1 until a step has shown a norm.
  [[nodiscard]] double optimality() const {
    if (rho_bar == 0) return 0;
    return b_squares == 0 ? 1 : std::abs(rho_bar) / a_norm();
  }

  /// That the steps have met.
  [[nodiscard]] double least_singular_value() const { return 1 / std::sqrt(longest_squares); }
  [[nodiscard]] bool has_met_zero() const { return least_singular_value() < goal.least_singular_value; }

  /// All but the limits and the stop, which a run that resumes finds again.
  void list_fields(auto& visit) {
    visit("steps", steps, "alpha", alpha, "beta", beta, "rho_bar", rho_bar, "phi_bar", phi_bar);
    visit("b_squares", b_squares, "d_squares", d_squares, "longest_squares", longest_squares, "overlap", overlap);
    visit("lowest", lowest);
  }
};

/// A vector becomes of_new times another, plus of_old times itself.
struct LsqrWeights {
  DeviceReal of_new;
  DeviceReal of_old;
};

/// What follows from a new v.
struct LsqrUpdates {
  DeviceReal step_length;  ///< Along w.
  LsqrWeights w;
  LsqrWeights u;
};

/// u and v are never normalised, which saves a pass over each: their norms go into the weights of the next update. Once
/// the recurrence has stopped, its weights leave every vector as it is, so steps may be queued without a look. Every
/// member is collective.
class LsqrRecurrence {
 public:
  /// It runs from that status, towards its goal and within its limits.
  LsqrRecurrence(const Context& context, const LsqrStatus& status);

  /// Waits for the steps that are queued.
  [[nodiscard]] LsqrStatus fetch() const;

  /// Finds beta, and the weights of the next v.
  void take_u(const DeviceReal& u_squares);
  [[nodiscard]] const LsqrWeights& v_weights() const { return v_weights_; }

  /// Takes the first v.
  [[nodiscard]] LsqrUpdates begin(const DeviceReal& v_squares);

  /// Takes a later one, by the plane rotation that removes beta from the bidiagonal matrix.
  [[nodiscard]] LsqrUpdates rotate(const DeviceReal& v_squares);

  /// Decides whether to stop, after the updates of y and w.
  void judge(const DeviceReal& y_squares, const DeviceReal& w_squares);

 private:
  /// Combines the longest so far with a new direction, and returns the product of the result and that.
  DeviceReal lengthen(const DeviceReal& squares, const DeviceReal& product);

  /// Unless it has stopped.
  void advance(DeviceReal& scalar, const DeviceReal& next) const;
  [[nodiscard]] LsqrWeights unless_stopped(const DeviceReal& of_new, const DeviceReal& of_old) const;

  const Context& context_;
  LsqrStatus start_;
  DeviceReal stop_{context_};  ///< An LsqrStop, which is 0 while it runs.
  DeviceReal steps_{context_, static_cast<double>(start_.steps)};
  DeviceReal alpha_{context_, start_.alpha};
  DeviceReal beta_{context_, start_.beta};
  DeviceReal rho_bar_{context_, start_.rho_bar};
  DeviceReal phi_bar_{context_, start_.phi_bar};
  DeviceReal b_squares_{context_, start_.b_squares};
  DeviceReal d_squares_{context_, start_.d_squares};
  DeviceReal longest_squares_{context_, start_.longest_squares};
  DeviceReal overlap_{context_, start_.overlap};
  DeviceReal lowest_{context_, start_.lowest};
  DeviceReal w_squares_{context_};
  LsqrWeights v_weights_{DeviceReal(context_), DeviceReal(context_)};
};

}  // namespace dspmv
