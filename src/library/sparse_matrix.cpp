#include "dist/complexified.hpp"
#include "dist/matrix/row_transfer.hpp"
#include "library/operands.hpp"
#include "library/operator_state.hpp"
#include "library/product_plan.hpp"
#include "library/user_rows.hpp"

namespace dspmv {
namespace library {
namespace {

/// Collective. Enters the session, and returns the matrix in the orientation that the options name.
template <Number T>
Operator<ScalarOf<T>>& operator_for(const SparseMatrix<T>& a, const MultiplyOptions& options) {
  const auto& [alpha, beta, transpose, vectors, adjoint] = options;
  require_same(session_of(a)->enter().comm, "options",
               {alpha.real(), alpha.imag(), beta.real(), beta.imag(), transpose ? 1.0 : 0.0, 1.0 * vectors,
                adjoint ? 1.0 : 0.0});
  if (transpose && adjoint) throw SharedError(bad_input("transpose excludes adjoint, which is itself a transposition"));
  if (adjoint) return *matrix_of(a).product(Orientation::adjoint);
  return *matrix_of(a).product(transpose ? Orientation::transposed : Orientation::plain);
}

/// Collective.
template <Number T>
SparseMatrix<T> reflected(const SparseMatrix<T>& a, Orientation orientation) {
  static_cast<void>(session_of(a)->enter());
  return make_matrix(session_of(a), oriented_csr(matrix_of(a).csr(), orientation), matrix_of(a).largest_magnitude());
}

}  // namespace
}  // namespace library

template <Number T>
SparseMatrix<T>::SparseMatrix(const Session& session, Index cols, Integers starts, Integers columns,
                              std::span<const T> values, std::optional<Count> local_cols)
    : SparseMatrix(
          library::make_matrix(library::Access::state_of(session),
                               library::adopt_rows<library::ScalarOf<T>>(library::Access::state_of(session)->enter(),
                                                                         cols, starts, columns, values, local_cols))) {}

template <Number T>
void SparseMatrix<T>::multiply(std::span<const T> x, std::span<T> y, const MultiplyOptions& options) const {
  library::multiply_arrays(library::operator_for(*this, options), x, y, options);
}

template <Number T>
void SparseMatrix<T>::multiply(std::span<const std::complex<T>> x, std::span<std::complex<T>> y,
                               const MultiplyOptions& options) const
  requires std::floating_point<T>
{
  Complexified<T> a(library::operator_for(*this, options));
  library::multiply_arrays(a, x, y, options);
}

template <Number T>
SparseMatrix<T> SparseMatrix<T>::times(const SparseMatrix& b, const TimesOptions& options) const {
  return library::PlanState<T>(*this, b, options).form();
}

template <Number T>
SparseMatrix<T> SparseMatrix<T>::transposed() const {
  return library::reflected(*this, Orientation::transposed);
}

template <Number T>
SparseMatrix<T> SparseMatrix<T>::adjoint() const {
  return library::reflected(*this, Orientation::adjoint);
}

template <Number T>
void SparseMatrix<T>::diagonal(std::span<T> elements) const {
  const Context& context = library::session_of(*this)->enter();
  const auto& a = library::matrix_of(*this).csr();
  library::Operand out = collectively(context.comm, [&] {
    library::require_length("the diagonal", elements.size(), a.rows());
    return library::Operand(*context.device, elements, 1, false);
  });
  context.device->copy(out.block().data, diagonal_of(a).view().data, std::ssize(elements) * size_of<T>);
  context.synchronize();
  out.copy_back();
}

template <Number T>
Count SparseMatrix<T>::entries() const {
  return library::matrix_of(*this).entries();
}

template <Number T>
LocalCsr<T> SparseMatrix<T>::local_csr() const {
  const auto& a = library::matrix_of(*this).csr();
  auto rows = download_rows(a.device(), a.local, *a.distribution, {0, a.local.rows});
  return {std::move(rows.starts), std::move(rows.columns), library::to_numbers<T>(std::move(rows.values))};
}

DSPMV_INSTANTIATE_FOR_NUMBERS(SparseMatrix);

}  // namespace dspmv
