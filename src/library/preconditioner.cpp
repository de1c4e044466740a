#include "library/node_hints.hpp"
#include "library/operands.hpp"
#include "library/operator_state.hpp"

namespace dspmv {
namespace library {

/// What stands behind a MatrixPreconditioner.
template <Number T>
struct PreconditionerState {
  std::shared_ptr<SessionState> session;
  std::shared_ptr<Preconditioner<ScalarOf<T>>> inverse;
  DistributedCsr<ScalarOf<T>> pattern;  ///< Without values, so that it does not keep those alive.
};

namespace {

/// Collective.
template <Number T>
std::shared_ptr<PreconditionerState<T>> build_preconditioner(const SparseMatrix<T>& a, PreconditionerKind kind,
                                                             const NodeHints<T>& nodes) {
  const Context& context = session_of(a)->enter();
  const StoredMatrix<ScalarOf<T>>& matrix = matrix_of(a);
  require_same(context.comm, "kinds of preconditioner", {1.0 * static_cast<int>(kind)});
  require_square("a preconditioner", matrix.rows(), matrix.cols(), "lsqr");
  if (kind != PreconditionerKind::amg && kind != PreconditionerKind::jacobi) {
    throw SharedError(bad_input("a preconditioner that is kept must be amg or jacobi"));
  }
  const bool is_multigrid = kind == PreconditionerKind::amg;
  const Preconditioning own_kind = is_multigrid ? Preconditioning::amg : Preconditioning::jacobi;
  const AdoptedHints<T> adopted(context, matrix.rows(), nodes, is_multigrid);
  MultigridHints<ScalarOf<T>> hints = adopted.get();
  hints.takes_new_values = true;
  const MatrixSurvey survey = survey_of(matrix);
  require_to_apply(own_kind, survey);
  auto inverse = std::make_shared<Preconditioner<ScalarOf<T>>>(matrix, survey, own_kind, hints);
  DistributedCsr<ScalarOf<T>> pattern = matrix.csr().share();
  pattern.local.values = {};
  return std::make_shared<PreconditionerState<T>>(
      PreconditionerState<T>{session_of(a), std::move(inverse), std::move(pattern)});
}

}  // namespace
}  // namespace library

template <Number T>
MatrixPreconditioner<T>::MatrixPreconditioner(const SparseMatrix<T>& a, PreconditionerKind kind,
                                              const NodeHints<T>& nodes)
    : MatrixPreconditioner(library::build_preconditioner(a, kind, nodes)) {}

template <Number T>
MatrixPreconditioner<T>::MatrixPreconditioner(std::shared_ptr<library::PreconditionerState<T>> state)
    : LinearOperator<T>(library::make_state<T>(state->session, state->inverse, state->inverse)),
      kept_(std::move(state)) {}

template <Number T>
void MatrixPreconditioner<T>::set_values(const SparseMatrix<T>& a) {
  static_cast<void>(kept_->session->enter());
  if (library::session_of(a) != kept_->session) {
    throw SharedError(bad_input("the matrix and the preconditioner belong to different sessions"));
  }
  const auto& matrix = library::matrix_of(a);
  if (!have_same_pattern(kept_->pattern, matrix.csr())) {
    throw SharedError(
        bad_input("the matrix differs from the preconditioner's first, in its pattern or in how it is spread"));
  }
  const MatrixSurvey survey = survey_of(matrix);
  require_to_apply(kept_->inverse->kind(), survey);
  kept_->inverse->set_values(matrix, survey);
}

template <Number T>
void MatrixPreconditioner<T>::apply(std::span<const T> b, std::span<T> x, int vectors) const {
  library::require_same(kept_->session->enter().comm, "numbers of vectors", {1.0 * vectors});
  library::multiply_arrays<T>(*kept_->inverse, b, x, {.vectors = vectors});
}

template <Number T>
int MatrixPreconditioner<T>::levels() const {
  return static_cast<int>(kept_->inverse->hierarchy().value_or(HierarchySummary()).levels.size());
}

template <Number T>
double MatrixPreconditioner<T>::complexity() const {
  return kept_->inverse->hierarchy().value_or(HierarchySummary()).complexity;
}

DSPMV_INSTANTIATE_FOR_NUMBERS(MatrixPreconditioner);

}  // namespace dspmv
