#pragma once

#include "solvers/linear/methods.hpp"
#include "solvers/linear/residual_test.hpp"

namespace dspmv {

/// Checkpoints store the numbers.
enum class LinearStop : std::uint8_t {
  running,
  solved,
  iterations,    ///< The limit on them was reached.
  stalled,       ///< The residual fell too slowly.
  breakdown,     ///< The method could not go on, or its residual grew.
  stagnation,    ///< The method met its goal, and the true residual did not follow.
  rounding,      ///< The residual is as small as rounding allows, but that leaves x without a correct digit.
  inconsistent,  ///< There is no solution.
};

template <Scalar T>
struct RefinementSettings {
  LinearMethod method = LinearMethod::automatic;
  Operator<T>* preconditioner = nullptr;
  Count patience = 0;  ///< The iterations in which the residual must fall tenfold, or 0 for any number.
  int restart = 0;
  Count most_iterations = 0;
};

/// Solves A X = B for a few columns side by side, in rounds. In each, a method solves A d = b - A x by its recurrences.
/// Then x + d takes the place of x if its true residual is smaller. As a rule one round suffices. Further ones undo the
/// drift of a recurrence, restart a method that has broken down, and show whether x is more than rounding error.
/// The members that are not const are collective.
template <Scalar T>
class Refinement {
 public:
  /// It improves `x` in place.
  Refinement(ResidualTest<T>& test, MultiVector<T> b, MultiVector<T> x);

  /// Measures the first x.
  void start();

  /// Goes on from the present x in another way. It must be called before the first `advance`.
  void use(const RefinementSettings<T>& settings);

  /// To the next point from which a run could resume.
  Progress advance();

  /// A round that has met the limit on iterations stays open, so that a checkpoint holds it. This ends it.
  void finish();

  [[nodiscard]] LinearStop stop() const;
  [[nodiscard]] Count iterations() const { return iterations_; }
  [[nodiscard]] std::vector<Fit> fits() const;

  void list_fields(Fields& fields);
  [[nodiscard]] std::vector<SavedVectors<T>> vectors();

 private:
  struct Column {
    Fit fit;
    LinearStop stop = LinearStop::running;
    bool is_zero = false;
    double retreat = 0;  ///< If it is not 0, the round is being repeated with this goal.

    // Of the open round.
    double first_residual = 0;
    double milestone = 0;  ///< The residual when it had last fallen tenfold.
    Count milestone_step = 0;

    void list_fields(auto& visit) {
      visit("fit", fit, "stop", stop, "is_zero", is_zero, "retreat", retreat, "first_residual", first_residual);
      visit("milestone", milestone, "milestone_step", milestone_step);
    }
  };

  struct Round {
    Correction<T> equation;
    std::unique_ptr<Corrector<T>> corrector{};
  };

  using Seen = std::vector<Convergence::Column>;

  [[nodiscard]] double trusted_residual() const;
  [[nodiscard]] bool is_in_doubt(const Fit& fit) const;
  [[nodiscard]] bool is_solved(const Fit& fit, bool is_confirmed) const;
  [[nodiscard]] double goal_for(const Column& column, double largest_ignored_weight) const;

  void begin_round();
  [[nodiscard]] bool has_stalled(const Seen& seen);
  [[nodiscard]] bool retreats(const Seen& seen);
  void end_round(const Seen& seen);

  /// Returns whether x + d, which has this fit and has moved by this share of itself, is to replace x.
  bool judge(Column& column, const Convergence::Column& seen, const Fit& fit, double change) const;

  ResidualTest<T>& test_;
  MultiVector<T> b_;
  MultiVector<T> x_;
  RefinementSettings<T> settings_;
  std::vector<Column> columns_;
  Count iterations_ = 0;
  Count iterations_before_round_ = 0;
  std::unique_ptr<Round> round_;
};

}  // namespace dspmv
