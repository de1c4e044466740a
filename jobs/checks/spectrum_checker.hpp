#pragma once

#include "dist/matrix/column_statistics.hpp"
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
  bool has_mass = false;           ///< Which is then the job's second matrix.
};

/// The serial check of eigenpairs or singular triplets. The references must outlive it, and `check` is collective.
template <Scalar T>
class SpectrumChecker {
 public:
  SpectrumChecker(const Run& run, const SpectrumInput<T>& input, const Spectrum<T>& spectrum, const Results<T>& results,
                  std::optional<double> tolerance)
      : run_(run), input_(input), spectrum_(spectrum), results_(results), tolerance_(tolerance) {}

  /// Of all pairs or of the first and the last, or of less if those do not fit. Returns its scope.
  [[nodiscard]] std::string check(SolverReference<T>& reference, Coverage coverage) const;

 private:
  [[nodiscard]] bool is_converged() const { return spectrum_.ending == Ending::converged; }
  [[nodiscard]] bool is_singular() const { return results_.sides.size() == 2; }
  [[nodiscard]] const char* what_is_found() const { return is_singular() ? "the singular triplets" : "the eigenpairs"; }

  /// On rank 0.
  [[nodiscard]] std::unique_ptr<MatrixSource> reopen_mass() const;
  [[nodiscard]] Preprocessing mass_preprocessing() const { return {{input_.preprocessing.transforms.symmetrization}}; }

  /// Each checks the pairs at these places.
  void check_whole(SolverReference<T>& reference, const std::vector<int>& pairs, Coverage coverage) const;
  [[nodiscard]] std::string check_sampled_rows(const std::vector<int>& pairs) const;

  const Run& run_;
  const SpectrumInput<T>& input_;
  const Spectrum<T>& spectrum_;
  const Results<T>& results_;
  std::optional<double> tolerance_;
};

}  // namespace dspmv
