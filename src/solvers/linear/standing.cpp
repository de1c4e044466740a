#include "solvers/linear/standing.hpp"

#include <cmath>
#include <limits>

namespace dspmv {
namespace {

// Where only rounding excuses a residual that is far from 0, these are the most that x may owe to it: its scaled
// residual beside b, and its change by a correction and by a probe beside itself.
constexpr double most_excused_residual = 0.5;
constexpr double most_change_by_correction = 0.1;
constexpr double most_change_by_probe = 0.25;

}  // namespace

void Standing::start(const Fit& fit, bool is_zero) {
  fit_ = fit;
  is_zero_ = is_zero;
  is_probing_ = false;
  if (passes_both(fit, trusted_residual())) stop_ = LinearStop::solved;
}

void Standing::reopen() {
  if (stop_ != LinearStop::solved) stop_ = LinearStop::running;
}

/// Up to this share of b, a residual needs no further proof. The band above the tolerance spares large grids two more
/// solves. In single precision it would be wide enough to hide a b that does not fit.
double Standing::trusted_residual() const {
  const bool is_single = rules_.epsilon > std::numeric_limits<double>::epsilon();
  return is_single ? rules_.tolerance : std::max(rules_.tolerance, std::sqrt(rules_.epsilon));
}

/// Scaling a stiff row down also hides the forces that its rounding errors stand for, so both norms count.
bool Standing::passes_both(const Fit& fit, double most_residual) const {
  return passes(fit, most_residual) && fit.relative().given <= most_residual;
}

/// It is spared the probe, which a singular matrix fails even if b fits it.
bool Standing::is_nearly_trusted() const {
  return passes_both(fit_, std::sqrt(rules_.epsilon));
}

bool Standing::passes(const Fit& fit, double most_residual) const {
  return fit.worst_excess(rules_.tolerance) <= 1 && fit.relative().scaled <= most_residual;
}

bool Standing::is_in_doubt() const {
  const double trusted = trusted_residual();
  return fit_.rounding.scaled > trusted * fit_.yardstick().scaled ||
         std::min(fit_.rounding.given, fit_.residual.given) > trusted * fit_.rhs.given;
}

double Standing::break_even_length() const {
  const auto [given, scaled] = fit_.allowed(rules_.tolerance);
  return scaled > 0 ? given / scaled : 0;
}

Standing::Weighting Standing::weighting(double most_imbalance) const {
  const double length = break_even_length();
  if (is_probing() || (length > 0 && most_imbalance * length < rules_.longest_row)) return {rules_.longest_row, false};
  return {length, true};
}

double Standing::begin_round(double first_residual, Weighting weighting, double ignored_weight) {
  first_residual_ = milestone_ = first_residual;
  milestone_step_ = 0;
  if (stop_ != LinearStop::running) return INFINITY;
  if (is_retreating()) return retreat_;

  // The direction that A shrinks most may have only its even share of a residual, and must not be missed.
  const double deep_goal = first_residual / (10 * std::sqrt(rules_.rows));
  if (is_probing()) return deep_goal;
  if (is_nearly_trusted()) {
    return 0.95 * rules_.tolerance * std::min(fit_.rhs.given, weighting.length * fit_.yardstick().scaled) /
           ignored_weight;
  }

  // Without a proof, the scaled test comes first, and the residual then falls by what the other one lacks.
  const NormPair excess = fit_.excess(rules_.tolerance);
  double goal = weighting.length * fit_.allowed(rules_.tolerance).scaled;
  if (weighting.is_proof) {
    goal = fit_.allowed(rules_.tolerance).given;
  } else if (excess.scaled <= 1) {
    goal = first_residual * std::max(1 / excess.given, rules_.epsilon);
  }
  goal /= ignored_weight;
  if (is_zero_) return 0.95 * goal;  // which leaves some room for drift
  return std::min(goal / 2, is_in_doubt() ? deep_goal : first_residual / 10);
}

double Standing::relative_estimate(const Convergence::Column& seen) const {
  const auto [given, scaled] = fit_.relative_to_rhs();
  return std::max(given, scaled) * (is_probing() ? 1 : seen.residual / first_residual_);
}

/// So far down, a round that slows has met the rounding errors, whatever the method.
bool Standing::is_deep(const Convergence::Column& seen) const {
  return seen.least_residual <= std::sqrt(rules_.epsilon) * first_residual_;
}

bool Standing::is_advancing(const Convergence::Column& seen, Count patience) {
  if (seen.least_residual <= milestone_ / 10) {
    milestone_ = seen.least_residual;
    milestone_step_ = seen.steps;
  }
  const Count waited = seen.steps - milestone_step_;
  if (is_deep(seen) && waited >= std::max<Count>(milestone_step_, 50)) return false;
  return seen.is_active && (patience == 0 || waited < patience);
}

void Standing::consider_retreat(const Convergence::Column& seen) {
  const bool has_left = !(seen.residual <= 10 * seen.least_residual) || (seen.is_active && is_deep(seen));
  if (has_left && seen.least_residual <= first_residual_ / 10 && !is_probing()) retreat_ = 1.5 * seen.least_residual;
}

/// How many times better it is. The scaled residual comes first, as it is, so that an x gains nothing by being huge.
double Standing::gain_of(const Fit& trial) const {
  if (fit_.excess(rules_.tolerance).scaled > 1) return fit_.residual.scaled / trial.residual.scaled;
  if (!(trial.residual.scaled <= 2 * fit_.allowed(rules_.tolerance).scaled)) return 0;
  return std::max(1.0, fit_.worst_excess(rules_.tolerance)) / std::max(1.0, trial.worst_excess(rules_.tolerance));
}

/// Whether it is worth another round.
bool Standing::is_progress(const Fit& trial) const {
  const bool gains_scaled_test = fit_.excess(rules_.tolerance).scaled > 1 && trial.excess(rules_.tolerance).scaled <= 1;
  return gain_of(trial) > (gains_scaled_test ? 1 : 2);
}

bool Standing::end_round(const Convergence::Column& seen, const Fit& trial, double change, bool is_cut_short) {
  const bool has_met_goal = std::exchange(retreat_, 0) == 0 && seen.has_met_goal();
  if (stop_ != LinearStop::running) return false;
  const LinearStop if_slow = is_cut_short ? LinearStop::running : LinearStop::stalled;
  const LinearStop if_goal_is_missed = seen.is_active ? if_slow : LinearStop::breakdown;
  if (is_probing()) {
    const LinearStop verdict = change <= most_change_by_probe ? LinearStop::solved : LinearStop::rounding;
    stop_ = has_met_goal ? verdict : if_goal_is_missed;
    return false;
  }

  const bool has_settled =
      has_met_goal && is_in_doubt() && change <= most_change_by_correction && passes(trial, most_excused_residual);
  if (passes_both(trial, trusted_residual()) || (has_settled && is_nearly_trusted())) {
    stop_ = LinearStop::solved;
  } else if (has_settled) {
    is_probing_ = true;
  } else if (seen.is_active || !is_progress(trial)) {
    const LinearStop if_in_vain = passes(trial, INFINITY) ? LinearStop::rounding : LinearStop::stagnation;
    stop_ = has_met_goal ? if_in_vain : if_goal_is_missed;
  }

  const bool is_better = gain_of(trial) > 1 || stop_ == LinearStop::solved || is_probing_;
  if (is_better) fit_ = trial;
  is_zero_ &= !is_better;
  return is_better;
}

}  // namespace dspmv
