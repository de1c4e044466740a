#pragma once

#include "solvers/linear/methods.hpp"
#include "solvers/linear/residual_test.hpp"
#include "solvers/linear/standing.hpp"

namespace dspmv {

template <Scalar T>
struct RefinementSettings {
  LinearMethod method = LinearMethod::automatic;
  Operator<T>* preconditioner = nullptr;
  Count patience = 0;  ///< The iterations in which the residual must fall tenfold, or 0 for any number.
  int restart = 0;
  Count most_iterations = 0;
  bool is_free_of_constants = false;  ///< Whether the columns of A and of B are known to add up to 0.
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

  /// Of the first column that is not solved, once none is running.
  [[nodiscard]] LinearStop stop() const;
  [[nodiscard]] Count iterations() const { return iterations_; }
  [[nodiscard]] std::vector<Fit> fits() const;

  void list_fields(Fields& fields);
  [[nodiscard]] std::vector<SavedVectors<T>> vectors();

 private:
  struct Round {
    Correction<T> equation;
    std::unique_ptr<Corrector<T>> corrector{};
  };

  using Seen = std::vector<Convergence::Column>;

  void restart_from_zero(int column);
  void drop_doubtful_columns();
  void remove_constants(MultiVector<T>& x) const;
  [[nodiscard]] std::unique_ptr<Centring<T>> make_centring() const;
  [[nodiscard]] MultiVector<T> right_hand_sides();
  void begin_round();
  [[nodiscard]] bool retreats(const Seen& seen);
  void check_substitution(Seen& seen);
  void end_round(Seen seen, bool is_cut_short);

  ResidualTest<T>& test_;
  MultiVector<T> b_;
  MultiVector<T> x_;
  RefinementSettings<T> settings_;
  std::vector<Standing> columns_;
  Count iterations_ = 0;
  Count iterations_before_round_ = 0;
  std::unique_ptr<Round> round_;
};

}  // namespace dspmv
