#pragma once

// A least-squares problem, as the program and the library pose it. Making one scales the matrix and builds its formats.
// Everything here is collective, and takes options that the caller has tested.

#include "dspmv/solvers.hpp"
#include "problems/linear_map.hpp"
#include "solvers/linear/lsqr.hpp"

namespace dspmv {

struct LsqrRequest : LsqrOptions {
  /// Exactly so many steps, unless the answer comes sooner.
  std::optional<Count> iterations{};

  /// Those of this rank's columns, if the iteration is to see columns of length 1.
  std::optional<std::vector<long double>> column_norms{};
};

/// The solver sees A and b divided by powers of two, which bring them near 1.
template <Scalar T>
class LeastSquaresProblem {
 public:
  LeastSquaresProblem(LinearMap<T>& a, Vector<T> b, const LsqrRequest& request);

  [[nodiscard]] int matrix_exponent() const { return a_.exponent; }
  [[nodiscard]] int rhs_exponent() const { return rhs_exponent_; }

  /// In the solver's units.
  [[nodiscard]] const LsqrSettings<T>& settings() const { return settings_; }

  /// From the x that is given. That is in the caller's units, and the result in the solver's. Fails if T cannot hold x.
  [[nodiscard]] LsqrResult<T> solve(Vector<T>& x, const Monitor<T>& monitor = {});

 private:
  void scale_columns(std::span<const long double> norms);

  NormalizedMap<T> a_;
  Vector<T> b_;
  int rhs_exponent_;
  LsqrSettings<T> settings_;
  std::optional<Vector<T>> column_scales_;
};

}  // namespace dspmv
