#include "problems/preconditioner.hpp"

#include "problems/rescaling.hpp"
#include "solvers/linear/jacobi.hpp"
#include "solvers/multigrid/multigrid.hpp"

namespace dspmv {
namespace {

/// Collective. For A / 2^a.exponent().
template <Scalar T>
std::unique_ptr<Operator<T>> make_jacobi(const StoredMatrix<T>& a, const MatrixSurvey& survey) {
  if (survey.diagonal == Diagonal::with_zeros || (survey.diagonal == Diagonal::mixed && survey.is_hermitian)) {
    return std::make_unique<Jacobi<T>>(row_lengths_of(a.csr(), a.exponent()));
  }
  Vector<T> diagonal = diagonal_of(a.csr());
  multiply_by_power_of_two(diagonal.context(), diagonal.view(), -a.exponent());
  return std::make_unique<Jacobi<T>>(std::move(diagonal));
}

}  // namespace

template <Scalar T>
Preconditioner<T>::Preconditioner(const StoredMatrix<T>& a, const MatrixSurvey& survey, Preconditioning kind,
                                  const MultigridHints<T>& hints)
    : Operator<T>(*a.csr().context, a.rows(), a.rows()), kind_(kind) {
  if (kind == Preconditioning::jacobi) {
    set_values(a, survey);
    return;
  }
  exponent_ = exponent_to_remove<T>(a.exponent());
  inverse_ = std::make_unique<Multigrid<T>>(divided_by_power_of_two(a.csr().share(), exponent_),
                                            MultigridSettings<T>{survey.is_hermitian, hints.block_size, hints.near_null,
                                                                 hints.takes_new_values, hints.must_be_definite});
}

template <Scalar T>
void Preconditioner<T>::set_values(const StoredMatrix<T>& a, const MatrixSurvey& survey) {
  if (kind_ == Preconditioning::jacobi) {
    exponent_ = a.exponent();
    inverse_ = make_jacobi(a, survey);
    return;
  }
  exponent_ = exponent_to_remove<T>(a.exponent());
  static_cast<Multigrid<T>&>(*inverse_).set_values(divided_by_power_of_two(a.csr().share(), exponent_),
                                                   survey.is_hermitian);
}

template <Scalar T>
std::optional<HierarchySummary> Preconditioner<T>::hierarchy() const {
  if (kind_ == Preconditioning::jacobi) return std::nullopt;
  const auto& multigrid = static_cast<const Multigrid<T>&>(*inverse_);
  return HierarchySummary{multigrid.levels(), multigrid.complexity(), multigrid.block_size()};
}

DSPMV_INSTANTIATE_CLASS(Preconditioner);

}  // namespace dspmv
