#pragma once

#include <array>

#include "dist/spgemm/plan.hpp"
#include "library/operator_state.hpp"

namespace dspmv::library {

/// What stands behind a ProductPlan, and behind `times`. Every member is collective.
template <Number T>
class PlanState {
 public:
  PlanState(const SparseMatrix<T>& a, const SparseMatrix<T>& b, const TimesOptions& options);

  void set_values(const SparseMatrix<T>& a, const SparseMatrix<T>& b);

  /// So that a plan does not keep them alive after the factors are gone.
  void drop_values();

  /// It drops the values.
  [[nodiscard]] SparseMatrix<T> form();

 private:
  std::shared_ptr<SessionState> session_;
  std::array<DistributedCsr<ScalarOf<T>>, 2> operands_;
  FetchedFactors<ScalarOf<T>> factors_;
  SpgemmPlan<ScalarOf<T>> plan_;
};

}  // namespace dspmv::library
