#pragma once

#include "solvers/krylov/krylov.hpp"
#include "solvers/krylov/sturm.hpp"

namespace dspmv {

/// Asks whether a level of p(A) lies beyond a bar, at the upper end or, for magnitudes, at either.
class ThresholdTest {
 public:
  ThresholdTest() : ThresholdTest(0, false, 1) {}
  ThresholdTest(double bar, bool has_two_ends, Index dimension)
      : upper_(bar, dimension), lower_(has_two_ends ? bar : INFINITY, dimension) {}

  void add(double alpha, double beta) {
    upper_.add(alpha, beta);
    lower_.add(-alpha, beta);
  }

  [[nodiscard]] bool yes() const { return upper_.is_passed() || lower_.is_passed(); }
  [[nodiscard]] bool no() const { return upper_.is_ruled_out() && lower_.is_ruled_out(); }

  void list_fields(auto& visit) { visit("upper", upper_, "lower", lower_); }

 private:
  SturmSequence upper_;
  SturmSequence lower_;
};

/// Nearly converged Ritz vectors from just below a bar. A probe that keeps clear of them too has a wider gap to see,
/// and ends sooner. They could hide a value beyond the bar only if it showed at `slack` below it, by Schur's
/// complement.
struct Guards {
  int count = 0;
  double slack = 0;
};

/// As many of the `candidates` among the pairs as leave most of the gap that they open.
template <WideScalar V>
Guards choose_guards(const Ritz<V>& ritz, Range candidates, double bar);

/// A search, orthogonal to the locked columns, for what they lack. It needs no vectors back, so it is the bare Lanczos
/// recurrence: that is cheap, and never restarts, which could stall it.
struct CompletenessState {
  ThresholdTest is_missing{};
  ThresholdTest has_tie{};
  int guards = 0;  ///< They follow the locked columns.
  Count moves = 0;

  /// Its last vectors, which follow the guards in each basis.
  [[nodiscard]] int columns(int operators) const { return moves == 0 ? 0 : 2 / operators; }

  void list_fields(auto& visit) {
    visit("is_missing", is_missing, "has_tie", has_tie, "guards", guards, "moves", moves);
  }
};

/// Collective. One product with p(A), or with its adjoint. The first one draws the random vector.
template <Scalar T>
void advance_completeness_probe(OperatorPair<T>& operators, KrylovState<T>& space, CompletenessState& probe);

}  // namespace dspmv
