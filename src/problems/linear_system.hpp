#pragma once

// A square system A X = B, as the program and the library pose it.

#include "core/phases.hpp"
#include "problems/attempts.hpp"
#include "solvers/monitor.hpp"

namespace dspmv {

template <Scalar T>
inline constexpr double default_linear_tolerance = by_precision<T>(1e-5, 1e-8);
inline constexpr Count default_linear_iterations = 10'000;
inline constexpr int default_restart = 30;

/// Options that the caller has tested.
template <Scalar T>
struct LinearRequest {
  LinearMethod method = LinearMethod::automatic;
  Preconditioning preconditioner = Preconditioning::automatic;
  double tolerance = default_linear_tolerance<T>;
  Count most_iterations = default_linear_iterations;
  int restart = default_restart;
  MultigridHints<T> hints{};

  /// About A^-1. If there is one, it takes the place of `preconditioner`.
  std::shared_ptr<Operator<T>> given_preconditioner{};

  /// What is said of a map without entries. That is tested on random vectors.
  bool is_hermitian = false;
};

struct ColumnResult {
  Extended rhs_norm = 0;
  Extended residual_norm = 0;  ///< Of b - A x.
  NormPair relative_residual{};
};

struct LinearResult {
  LinearStop stop = LinearStop::solved;  ///< Of the first column that was not solved, if there is one.
  Attempt attempt{};                     ///< The last.
  std::vector<Setback> setbacks{};
  Count iterations = 0;  ///< Over all attempts, for the column that took most.
  std::optional<HierarchySummary> hierarchy{};
  std::optional<FactorSummary> factors{};
  History history{};
  std::vector<ColumnResult> columns{};
  int block_size = 1;             ///< That of multigrid, even if it gave way to another attempt.
  bool has_unbalanced_b = false;  ///< Whether the columns of A add up to 0, and one of B does not.

  /// That of the matrix, if every residual is within the tolerance and only the contrast leaves x in doubt.
  std::optional<double> doubtful_contrast{};
};

/// Collective. Solves from the x that is given, which is a block as wide as b, and leaves the best x that it has found.
/// A StoredMatrix must keep its rows. The `clock` goes back and forth between the set-up and the computation. It
/// refuses a method or a preconditioner that does not apply, and fails if T cannot hold x.
template <Scalar T>
LinearResult solve_linear_system(LinearMap<T>& a, Vector<T> b, Vector<T>& x, const LinearRequest<T>& request,
                                 PhaseClock& clock, const Monitor<T>& monitor = {});

}  // namespace dspmv
