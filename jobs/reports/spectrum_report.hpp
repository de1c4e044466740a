#pragma once

#include <string>

#include "dist/matrix/column_statistics.hpp"
#include "io/output/dense_results.hpp"
#include "jobs/checks/solver_reference.hpp"
#include "solvers/eigen/results.hpp"
#include "verify/coverage.hpp"
#include "verify/preprocessing.hpp"

namespace dspmv {

/// The matrix whose spectrum was sought.
template <Scalar T>
struct SpectrumInput {
  Shape shape;
  Count entries = 0;
  Orientation orientation = Orientation::plain;
  Preprocessing preprocessing{};
  Centering<Wide<T>> centering{};  ///< In the source's units.
  bool is_symmetric = false;       ///< Or Hermitian.
};

/// Eigenpairs or singular triplets on their way to the user. Every member that takes no index is collective.
template <Scalar T>
class SpectrumReport {
 public:
  SpectrumReport(const Run& run, SpectrumInput<T> input, const SpectrumOptions& options, Spectrum<T> spectrum,
                 double seconds);

  [[nodiscard]] const std::vector<double>& values() const { return results_.values; }
  [[nodiscard]] const SpectrumInput<T>& input() const { return input_; }

  /// A value in words, with its error bound.
  [[nodiscard]] std::string with_bound(int i) const;

  /// In the report and the summary. `remark(i)`, if there is one, follows each value.
  void describe(const std::function<std::string(int)>& remark = nullptr) const;

  /// The serial check, of all pairs or of the first and the last, or of less if those do not fit. Returns its scope.
  [[nodiscard]] std::string check(SolverReference<T>& reference, Coverage coverage) const;

  void require_convergence() const;

  /// Checks and writes as the options say, with `extras` beside the values, and then requires convergence.
  void conclude(SolverReference<T>& reference, std::vector<typename DenseResults<T>::List> extras = {}) const;

 private:
  [[nodiscard]] bool is_converged() const { return spectrum_.ending == Ending::converged; }
  [[nodiscard]] bool is_singular() const { return results_.sides.size() == 2; }
  [[nodiscard]] const char* what_is_found() const { return is_singular() ? "the singular triplets" : "the eigenpairs"; }
  [[nodiscard]] std::string method() const;
  [[nodiscard]] double bound_of(int i) const;

  /// For a run without a tolerance that rounding has stopped.
  [[nodiscard]] std::string why_unknown() const;

  /// Each checks the pairs at these places.
  void check_whole(SolverReference<T>& reference, const std::vector<int>& pairs, Coverage coverage) const;
  [[nodiscard]] std::string check_sampled_rows(const std::vector<int>& pairs) const;

  const Run& run_;
  SpectrumInput<T> input_;
  std::optional<double> tolerance_;
  Count most_iterations_;
  Spectrum<T> spectrum_;  ///< Without its bases.
  double seconds_;
  Results<T> results_;
};

}  // namespace dspmv
