#include "solvers/linear/lsqr_recurrence.hpp"

namespace dspmv {
namespace {

DeviceReal inverse(const DeviceReal& norm) {
  return select(norm, 1 / norm, 0);
}

double code_of(LsqrStop stop) {
  return static_cast<int>(stop);
}

}  // namespace

LsqrRecurrence::LsqrRecurrence(const Context& context, const LsqrStatus& status) : context_(context), start_(status) {}

LsqrStatus LsqrRecurrence::fetch() const {
  LsqrStatus seen = start_;
  double stop = 0;
  double steps = 0;
  std::tie(stop, steps, seen.alpha, seen.beta, seen.rho_bar, seen.phi_bar, seen.b_squares, seen.d_squares,
           seen.longest_squares, seen.overlap, seen.lowest) =
      std::tuple_cat(DeviceReal::fetch(stop_, steps_, alpha_, beta_, rho_bar_, phi_bar_, b_squares_, d_squares_,
                                       longest_squares_, overlap_, lowest_));
  seen.stop = static_cast<LsqrStop>(static_cast<int>(stop));
  seen.steps = static_cast<Count>(steps);
  return seen;
}

LsqrWeights LsqrRecurrence::unless_stopped(const DeviceReal& of_new, const DeviceReal& of_old) const {
  return {select(stop_, 0, of_new), select(stop_, 1, of_old)};
}

void LsqrRecurrence::advance(DeviceReal& scalar, const DeviceReal& next) const {
  scalar = select(stop_, scalar, next);
}

void LsqrRecurrence::take_u(const DeviceReal& u_squares) {
  beta_ = sqrt(u_squares);
  v_weights_ = unless_stopped(inverse(beta_), -beta_ * inverse(alpha_));
}

LsqrUpdates LsqrRecurrence::begin(const DeviceReal& v_squares) {
  rho_bar_ = alpha_ = sqrt(v_squares);
  phi_bar_ = beta_;
  const DeviceReal zero(context_);
  return {zero, {inverse(alpha_), zero}, {inverse(alpha_), -alpha_ * inverse(beta_)}};
}

LsqrUpdates LsqrRecurrence::rotate(const DeviceReal& v_squares) {
  const DeviceReal alpha = sqrt(v_squares);
  const DeviceReal rho = hypot(rho_bar_, beta_);
  const DeviceReal cosine = rho_bar_ / rho;
  const DeviceReal sine = beta_ / rho;
  const DeviceReal minus_theta = -sine * alpha;
  const DeviceReal step_length = select(stop_, 0, cosine * phi_bar_ / rho);
  const DeviceReal direction_squares = w_squares_ / (rho * rho);

  advance(steps_, steps_ + 1);
  advance(b_squares_, b_squares_ + ((alpha_ * alpha_) + (beta_ * beta_)));
  advance(d_squares_, d_squares_ + direction_squares);
  advance(alpha_, alpha);
  advance(rho_bar_, -cosine * alpha);
  advance(phi_bar_, phi_bar_ * sine);
  advance(overlap_, lengthen(direction_squares, overlap_ / rho) * minus_theta);

  const DeviceReal unit = inverse(alpha);
  return {step_length, unless_stopped(unit, minus_theta / rho), unless_stopped(unit, -alpha * inverse(beta_))};
}

/// By the larger eigenvalue of their Gram matrix, and the new direction's part in its vector.
DeviceReal LsqrRecurrence::lengthen(const DeviceReal& squares, const DeviceReal& product) {
  const DeviceReal gap = longest_squares_ - squares;
  const DeviceReal spread = sqrt((gap * gap) + (4 * product * product));
  const DeviceReal sum = spread + abs(gap);
  const DeviceReal longest = (longest_squares_ + squares + spread) * 0.5;
  advance(longest_squares_, longest);
  return longest * select(gap > 0, 2 * product, sum) * inverse(sqrt(2 * spread * sum));
}

void LsqrRecurrence::judge(const DeviceReal& y_squares, const DeviceReal& w_squares) {
  const LsqrGoal& goal = start_.goal;
  const DeviceReal a_norm = fmin(sqrt(b_squares_), start_.frobenius);
  const DeviceReal norm = fmin(a_norm, goal.largest_norm);
  const DeviceReal misfit = phi_bar_ / (start_.rhs_norm + (norm * sqrt(y_squares)));
  const DeviceReal slope = select(rho_bar_, abs(rho_bar_) / norm, 0);
  const DeviceReal new_low = lowest_ * 0.5;
  const DeviceReal good_enough = select(steps_ >= goal.enough_steps, new_low, 0);

  // The first reason counts.
  const auto first = [](const DeviceReal& holds, LsqrStop reason, DeviceReal::Operand otherwise) {
    return select(holds, code_of(reason), otherwise);
  };
  const DeviceReal has_met_zero = 1 / sqrt(longest_squares_) < goal.least_singular_value;
  const DeviceReal is_compatible = misfit <= fmax(goal.compatibility, good_enough) || phi_bar_ <= goal.residual;
  const DeviceReal is_optimal =
      slope <= fmax(goal.optimality, good_enough) || abs(rho_bar_) * phi_bar_ <= goal.gradient;
  const DeviceReal at_limit = first(a_norm * sqrt(d_squares_) > start_.condition_limit, LsqrStop::condition,
                                    first(steps_ >= static_cast<double>(start_.most_steps), LsqrStop::iterations, 0));

  advance(stop_, first(has_met_zero, LsqrStop::condition,
                       first(is_compatible, LsqrStop::compatible, first(is_optimal, LsqrStop::optimal, 0))));
  const DeviceReal ratio = fmin(misfit, slope);
  advance(lowest_, select(ratio <= new_low, ratio, lowest_));
  advance(stop_, at_limit);
  w_squares_ = w_squares;
}

}  // namespace dspmv
