#pragma once

#include <optional>
#include <string>

#include "dist/columns.hpp"
#include "io/dense_results.hpp"
#include "jobs/run.hpp"
#include "solvers/spectrum.hpp"
#include "verify/reference_operator.hpp"

namespace dspmv {

/// Collective. What the command asks of a solver, for a matrix that has `available` values. The observer is left out.
SpectrumOptions spectrum_options(const Options& options, Index available);

/// The matrix whose spectrum was sought.
struct Subject {
  Shape shape;
  Count entries = 0;
  Orientation orientation = Orientation::plain;
  Treatment treatment{};
  Centering centering{};  ///< In the source's units.
};

/// Eigenpairs or singular triplets on their way to the user: on the hosts, in the source's units, in the order in which
/// they are reported, and with their signs fixed. Every member that takes no index is collective.
template <Scalar T>
class Findings {
 public:
  Findings(const Run& run, Subject subject, Spectrum<T> spectrum, double seconds);

  [[nodiscard]] const std::vector<double>& values() const { return values_; }
  [[nodiscard]] const Subject& subject() const { return subject_; }

  /// A value in words, with its error bound.
  [[nodiscard]] std::string with_bound(int i) const;

  /// In the report and the summary. `remark(i)`, if there is one, follows each value.
  void describe(const std::function<std::string(int)>& remark = nullptr) const;

  /// The serial check, of all pairs or of the first and the last, or of less if those do not fit. Returns its scope.
  [[nodiscard]] std::string check(Coverage coverage) const;

  void require_convergence() const;

  /// Checks and writes as the options say, with `extras` beside the values, and then requires convergence.
  void conclude(std::vector<typename DenseResults<T>::List> extras = {}) const;

 private:
  [[nodiscard]] bool is_converged() const { return spectrum_.ending == Ending::converged; }
  [[nodiscard]] bool is_singular() const { return sides_.size() == 2; }
  [[nodiscard]] const char* what_is_found() const { return is_singular() ? "the singular triplets" : "the eigenpairs"; }
  [[nodiscard]] std::string method() const;

  void fix_signs();

  /// Each checks the pairs at these places.
  void check_whole(const std::vector<int>& pairs, Coverage coverage) const;
  [[nodiscard]] std::string check_sampled_rows(const std::vector<int>& pairs) const;

  const Run& run_;
  Subject subject_;
  Spectrum<T> spectrum_;  ///< Without its bases.
  double seconds_;
  std::vector<int> order_;  ///< The places in the spectrum of what is reported.
  std::vector<double> values_;
  std::vector<double> residuals_;
  std::vector<HostColumns<T>> sides_;  ///< This rank's stretch of the eigenvectors, or of V and then U.
};

}  // namespace dspmv
