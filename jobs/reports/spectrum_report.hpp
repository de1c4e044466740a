#pragma once

#include <string>

#include "io/output/dense_results.hpp"
#include "jobs/checks/spectrum_checker.hpp"

namespace dspmv {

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

  /// Returns the scope of the serial check.
  [[nodiscard]] std::string check(SolverReference<T>& reference, Coverage coverage) const;

  void require_convergence() const;

  /// Checks and writes as the options say, with `extras` beside the values, and then requires convergence.
  void conclude(SolverReference<T>& reference, std::vector<typename DenseResults<T>::List> extras = {}) const;

 private:
  [[nodiscard]] bool is_converged() const { return spectrum_.ending == Ending::converged; }
  [[nodiscard]] bool is_singular() const { return results_.sides.size() == 2; }
  [[nodiscard]] bool is_general() const { return !results_.conditions.empty(); }
  [[nodiscard]] std::vector<Complex<double>> complex_values() const;

  /// Its name in the report, and what the summary adds to that.
  [[nodiscard]] std::pair<std::string, std::string> method() const;
  [[nodiscard]] std::string in_words(int i) const;
  [[nodiscard]] double bound_of(int i) const;
  [[nodiscard]] int least_known() const;
  void warn_of_tie() const;

  /// For a run without a tolerance that rounding has stopped.
  [[nodiscard]] std::string why_unknown() const;

  const Run& run_;
  SpectrumInput<T> input_;
  std::optional<double> tolerance_;
  Count most_iterations_;
  bool is_near_;
  Spectrum<T> spectrum_;  ///< Without its bases.
  double seconds_;
  Results<T> results_;
};

}  // namespace dspmv
