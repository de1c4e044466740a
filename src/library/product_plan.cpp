#include "library/product_plan.hpp"

namespace dspmv {
namespace library {
namespace {

/// Collective.
template <Number T>
std::array<DistributedCsr<ScalarOf<T>>, 2> operands_in(const SessionState& session, const SparseMatrix<T>& a,
                                                       const SparseMatrix<T>& b) {
  static_cast<void>(session.enter());
  if (session_of(a).get() != &session || session_of(b).get() != &session) {
    throw SharedError(bad_input("the factors belong to different sessions"));
  }
  return {matrix_of(a).csr().share(), matrix_of(b).csr().share()};
}

/// Collective. The ranks may have different caps, but they fetch rows in the same rounds.
ProductSettings settings_of(const Context& context, const TimesOptions& options) {
  collectively(context.comm, [&] {
    const Count memory = options.memory.value_or(1);
    if (memory < 1) throw bad_input("memory must be positive, unlike {}", memory);
  });
  const ProductSettings settings{options.deterministic ? SumOrder::fixed : SumOrder::fastest};
  return {settings.order, -context.comm.max(-settings.within(options.memory).staging_bytes)};
}

}  // namespace

template <Number T>
PlanState<T>::PlanState(const SparseMatrix<T>& a, const SparseMatrix<T>& b, const TimesOptions& options)
    : session_(session_of(a)),
      operands_(operands_in(*session_, a, b)),
      factors_(shares_of(operands_), settings_of(session_->context(), options)),
      plan_(factors_, options.memory.value_or(default_cap(session_->context()))) {}

template <Number T>
void PlanState<T>::drop_values() {
  for (DistributedCsr<ScalarOf<T>>& operand : operands_) operand.local.values = {};
  factors_.drop_values();
}

template <Number T>
void PlanState<T>::set_values(const SparseMatrix<T>& a, const SparseMatrix<T>& b) {
  const std::array<DistributedCsr<ScalarOf<T>>, 2> next = operands_in(*session_, a, b);
  for (std::size_t i = 0; i < next.size(); ++i) {
    if (have_same_pattern(operands_.at(i), next.at(i))) continue;
    throw SharedError(bad_input("the {} factor differs from the one planned for, in its pattern or in how it is spread",
                                i == 0 ? "left" : "right"));
  }
  factors_.set_values(next);
}

template <Number T>
SparseMatrix<T> PlanState<T>::form() {
  SparseMatrix<T> c = make_matrix(session_, plan_.form_all());
  drop_values();
  if (std::isfinite(matrix_of(c).largest_magnitude())) return c;
  throw SharedError(failure("the product overflows {}", precision_name<ScalarOf<T>>));
}

DSPMV_INSTANTIATE_FOR_NUMBERS(PlanState);

}  // namespace library

template <Number T>
ProductPlan<T>::ProductPlan(const SparseMatrix<T>& a, const SparseMatrix<T>& b, const TimesOptions& options)
    : state_(std::make_shared<library::PlanState<T>>(a, b, options)) {
  state_->drop_values();
}

template <Number T>
SparseMatrix<T> ProductPlan<T>::multiply(const SparseMatrix<T>& a, const SparseMatrix<T>& b) const {
  state_->set_values(a, b);
  return state_->form();
}

DSPMV_INSTANTIATE_FOR_NUMBERS(ProductPlan);

}  // namespace dspmv
