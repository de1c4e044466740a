#pragma once

#include "solvers/linear/convergence.hpp"
#include "solvers/linear/fit.hpp"

namespace dspmv {

/// Checkpoints store the numbers.
enum class LinearStop : std::uint8_t {
  running,
  solved,
  iterations,    ///< The limit on them was reached.
  stalled,       ///< The residual fell too slowly.
  breakdown,     ///< The method could not go on, or its residual grew.
  stagnation,    ///< The method met its goal, and the true residual did not follow.
  rounding,      ///< The residual is as small as rounding allows, but no digit of x could be confirmed.
  inconsistent,  ///< There is no solution.
};

/// Where one right-hand side stands in a Refinement: what its next round aims at, and what the last one has shown.
/// docs/linear-systems.md gives the reasons for the rules.
class Standing {
 public:
  struct Rules {
    double tolerance = 0;
    double epsilon = 0;
    Index rows = 0;
    double longest_row = 0;
  };

  /// What a round measures its residual by. Shorter rows are weighted up to this length.
  struct Weighting {
    double length = 0;
    bool is_proof = false;  ///< That a residual within the goal passes both tests.
  };

  explicit Standing(const Rules& rules) : rules_(rules) {}

  /// With the first x.
  void start(const Fit& fit, bool is_zero);

  /// For another method, unless it is solved.
  void reopen();

  [[nodiscard]] const Fit& fit() const { return fit_; }
  [[nodiscard]] LinearStop stop() const { return stop_; }
  [[nodiscard]] bool is_zero() const { return is_zero_; }
  [[nodiscard]] bool is_retreating() const { return retreat_ > 0; }

  /// Whether x is so large that rounding would excuse a residual which needs proof.
  [[nodiscard]] bool is_in_doubt() const;

  /// Whether the residual is so small that a correction which meets the tolerance is proof enough.
  [[nodiscard]] bool is_nearly_trusted() const;

  /// Whether the next round solves for what rounding the entries of A does to x, and not for a correction.
  [[nodiscard]] bool is_probing() const { return is_probing_ && stop_ == LinearStop::running; }

  /// In a row of this length, a residual counts equally in both tests.
  [[nodiscard]] double break_even_length() const;

  /// The weighted rows may still differ in length by `most_imbalance`.
  [[nodiscard]] Weighting weighting(double most_imbalance) const;

  /// Returns its goal. `ignored_weight` is the largest weight, if the round leaves them out.
  double begin_round(double first_residual, Weighting weighting, double ignored_weight);

  /// The relative residual that x + d should have, by the recurrence.
  [[nodiscard]] double relative_estimate(const Convergence::Column& seen) const;

  /// Whether the round should go on for its sake. In `patience` steps the residual must fall tenfold, unless that is 0.
  bool is_advancing(const Convergence::Column& seen, Count patience);

  /// On a singular matrix a method may pass a good d, and then leave it for good. The round is then repeated up to that
  /// point, which spares all other runs the copies of d.
  void consider_retreat(const Convergence::Column& seen);

  /// Ends a round whose d is this share of x. Returns whether x + d, which has the `trial` fit, is to replace x.
  bool end_round(const Convergence::Column& seen, const Fit& trial, double change, bool is_cut_short);

  void list_fields(auto& visit) {
    visit("fit", fit_, "stop", stop_, "is_zero", is_zero_, "is_probing", is_probing_, "retreat", retreat_);
    visit("first_residual", first_residual_, "milestone", milestone_, "milestone_step", milestone_step_);
  }

 private:
  [[nodiscard]] double trusted_residual() const;
  [[nodiscard]] bool passes(const Fit& fit, double most_residual) const;
  [[nodiscard]] bool passes_both(const Fit& fit, double most_residual) const;
  [[nodiscard]] bool is_deep(const Convergence::Column& seen) const;
  [[nodiscard]] double gain_of(const Fit& trial) const;
  [[nodiscard]] bool is_progress(const Fit& trial) const;

  Rules rules_;
  Fit fit_;
  LinearStop stop_ = LinearStop::running;
  bool is_zero_ = false;
  bool is_probing_ = false;
  double retreat_ = 0;  ///< The goal of a round that is repeated.

  // Of the open round.
  double first_residual_ = 0;
  double milestone_ = 0;  ///< The residual when it had last fallen tenfold.
  Count milestone_step_ = 0;
};

}  // namespace dspmv
