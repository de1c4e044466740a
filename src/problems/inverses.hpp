#pragma once

#include "problems/preconditioner.hpp"
#include "solvers/direct/factorization.hpp"

namespace dspmv {

struct FactorSummary {
  FactorForecast forecast;
  Count null_pivots = 0;
};

/// The preconditioners and the factorisation that the attempts on one system use. Each is built when it is first asked
/// for. The members that are not const are collective.
template <Scalar T>
class Inverses {
 public:
  /// `a` is null for a map without entries. Else it must outlive this.
  Inverses(const StoredMatrix<T>* a, MatrixSurvey survey, MultigridHints<T> hints, std::shared_ptr<Operator<T>> given)
      : a_(a), survey_(survey), hints_(hints), given_(std::move(given)) {}

  /// About A^-1, or null for no preconditioner. An attempt that `is_optional` is refused if it would take absurdly
  /// long.
  [[nodiscard]] std::shared_ptr<Operator<T>> operator()(const Attempt& attempt, bool is_optional);

  /// Of what this attempt has used.
  [[nodiscard]] std::optional<HierarchySummary> hierarchy(const Attempt& attempt) const;
  [[nodiscard]] std::optional<FactorSummary> factors() const { return factor_summary_; }

 private:
  [[nodiscard]] std::shared_ptr<Operator<T>> factorize(bool is_optional);

  const StoredMatrix<T>* a_;
  MatrixSurvey survey_;
  MultigridHints<T> hints_;
  std::shared_ptr<Operator<T>> given_;
  std::shared_ptr<Preconditioner<T>> preconditioner_;
  std::shared_ptr<Operator<T>> factors_;
  std::optional<FactorSummary> factor_summary_;
};

}  // namespace dspmv
