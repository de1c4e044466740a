#pragma once

// How far LSQR goes if no tolerance is given. docs/solvers.md gives the reasons.

#include "solvers/linear/lsqr.hpp"
#include "solvers/linear/lsqr_errors.hpp"

namespace dspmv {

/// One recurrence runs through the first three. Each correction is a new one, and so is a probe.
enum class LsqrStage : std::uint8_t {
  approach,  ///< To a customary tolerance, which shows how many steps the problem takes.
  converge,  ///< To where the rows and columns of most matrices pass their tests.
  search,    ///< On to rounding and beneath it, where a singular value that is still hidden stalls the steps.
  correct,
  probe,  ///< Before all others, with a b that A can fit, to find a singular value that the given b might hide.
};

template <Scalar T>
class LsqrSchedule {
 public:
  /// It begins after so many `steps`.
  explicit LsqrSchedule(LsqrStage first = LsqrStage::approach, Count steps = 0) : stage_(first), first_step_(steps) {}

  [[nodiscard]] LsqrStage stage() const { return stage_; }

  /// `norm` is about that of the matrix. A null vector of A has the singular value `damp`.
  [[nodiscard]] LsqrGoal goal(double norm, double damp) const {
    const double null = std::max(zero * norm, 2 * damp);
    switch (stage_) {
      case LsqrStage::approach:
        return {customary_tolerance, customary_tolerance};
      case LsqrStage::converge:
        return {tolerance_, tolerance_, norm};
      case LsqrStage::search:
        return {.compatibility = std::max(tolerance_, rounding_of_b),
                .optimality = tolerance_,
                .largest_norm = norm,
                .enough_steps = enough_steps_,
                .least_singular_value = null};
      case LsqrStage::correct:
        return {.residual = residual_goal_,
                .gradient = gradient_goal_,
                .least_singular_value = std::min(null, least_to_correct_)};
      default:
        return {4 * rounding_of_b, zero, norm};
    }
  }

  /// Once the recurrence has met its goal: whether it is to go on, towards a finer one.
  bool deepen(const LsqrStatus& seen, double norm) {
    const auto steps = static_cast<double>(seen.steps - first_step_);
    if (stage_ == LsqrStage::approach) enough_steps_ = static_cast<double>(first_step_) + (1.8 * steps);
    // Only a matrix that seems well-conditioned has its search cut short, and a single step shows no condition.
    if (steps <= 1 || seen.least_singular_value() < 1e-4 * norm) enough_steps_ = INFINITY;
    if (stage_ == LsqrStage::approach) {
      stage_ = LsqrStage::converge;
      return true;
    }
    const bool has_searched = seen.stop == LsqrStop::compatible || static_cast<double>(seen.steps) >= enough_steps_ ||
                              tolerance_ < epsilon / 100;
    if (stage_ > LsqrStage::search || (stage_ == LsqrStage::search && has_searched)) return false;
    tolerance_ /= 1000;
    stage_ = LsqrStage::search;
    return true;
  }

  /// Why a run ends whose x has these errors, and has just moved by this share of itself. Otherwise a correction is to
  /// follow. `is_last` rules that out.
  LsqrStop decide(LsqrErrors& errors, double change, bool is_last) {
    constexpr int most_setbacks = 2;
    const double backward = errors.backward() / most_backward_error<T>;
    const double forward = errors.forward / wanted_error;
    const double excess = larger_or_nan(backward, forward);
    const bool has_stalled =
        is_last || !std::isfinite(excess) || (excess >= least_excess_ / 2 && ++setbacks_ > most_setbacks);
    // Corrections that find nothing but the rounding of A^H r show how far that moves x. If it moves x by nothing, that
    // may be luck, so the estimate falls only so far.
    const double last_change = std::exchange(change_, stage_ == LsqrStage::correct && !is_last ? change : INFINITY);
    if (has_stalled && std::isfinite(excess)) {
      const double seen = errors.rounding + (4 * std::max(change_, last_change));
      errors.forward = std::clamp(seen, errors.forward / 4, errors.forward);
    }
    if (backward <= 1) {
      if (errors.rounding > wanted_error) return LsqrStop::rounding;
      if (errors.forward <= (has_stalled ? most_error : wanted_error)) {
        return errors.rows <= most_backward_error<T> ? LsqrStop::compatible : LsqrStop::optimal;
      }
      if (has_stalled) return LsqrStop::rounding;
    }
    if (has_stalled) return LsqrStop::stagnation;

    // A norm must fall by what its test lacks. Where it hides small rows or columns, it must fall to their size.
    const auto goal = [&](const LsqrErrors::Norm& norm, double error) {
      const double lack = std::max(error / most_backward_error<T>, forward);
      return std::min(norm.actual / (4 * lack), most_backward_error<T> * norm.finest / 2);
    };
    residual_goal_ = goal(errors.residual, errors.rows);
    gradient_goal_ = goal(errors.gradient, errors.columns);
    // A far smaller singular value is a null vector's, unless rows or columns are still waiting for it.
    least_to_correct_ = backward <= 1 ? errors.least_singular_value / 100 : 0;
    least_excess_ = std::min(least_excess_, excess);
    stage_ = LsqrStage::correct;
    return LsqrStop::running;
  }

  void list_fields(auto& visit) {
    visit("stage", stage_, "first_step", first_step_, "tolerance", tolerance_, "enough_steps", enough_steps_);
    visit("residual_goal", residual_goal_, "gradient_goal", gradient_goal_, "least_to_correct", least_to_correct_,
          "least_excess", least_excess_, "change", change_, "setbacks", setbacks_);
  }

 private:
  static constexpr double epsilon = std::numeric_limits<Real<T>>::epsilon();
  static constexpr double rounding_of_b = 3 * epsilon;  // which no x removes from r
  static constexpr double customary_tolerance = by_precision<T>(1e-6, 1e-8);

  /// Of the estimate of the forward error. Where there are digits to spare, they allow for a singular value that has
  /// not been met, and is a hundred times smaller than the last.
  static constexpr double most_error = 5e-3;
  static constexpr double wanted_error = by_precision<T>(most_error, 5e-5);

  /// A singular value under this share of the norm is one of a deficient matrix, which rounding has moved from 0.
  static constexpr double zero = by_precision<T>(1e-6, 1e-14);

  LsqrStage stage_;
  Count first_step_;
  double tolerance_ = by_precision<T>(3e-7, 1e-12);
  double enough_steps_ = INFINITY;

  // Of the corrections.
  double residual_goal_ = 0;
  double gradient_goal_ = 0;
  double least_to_correct_ = 0;
  double least_excess_ = INFINITY;
  double change_ = INFINITY;
  int setbacks_ = 0;
};

}  // namespace dspmv
