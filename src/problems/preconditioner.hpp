#pragma once

#include "problems/linear_plan.hpp"
#include "problems/stored_matrix.hpp"
#include "solvers/multigrid/settings.hpp"

namespace dspmv {

/// What a caller may know of a matrix that multigrid cannot see. They are as in MultigridSettings.
template <Scalar T>
struct MultigridHints {
  std::optional<int> block_size{};
  const Vector<T>* near_null = nullptr;
  bool takes_new_values = false;
  bool must_be_definite = false;
};

struct HierarchySummary {
  std::vector<LevelSummary> levels;
  double complexity = 0;
  int block_size = 1;
};

/// About A^-1, for a square matrix of any scale whose rows are kept. It holds no reference to the matrix.
template <Scalar T>
class Preconditioner final : public Operator<T> {
 public:
  /// Collective. `kind` is amg or jacobi. Jacobi divides by the lengths of the rows where the diagonal has zeros, or
  /// where MINRES could not use it.
  Preconditioner(const StoredMatrix<T>& a, const MatrixSurvey& survey, Preconditioning kind,
                 const MultigridHints<T>& hints = {});

  /// Collective. For a matrix with the same pattern, if the hints allowed for that.
  void set_values(const StoredMatrix<T>& a, const MatrixSurvey& survey);

  [[nodiscard]] Preconditioning kind() const { return kind_; }

  /// Empty for Jacobi.
  [[nodiscard]] std::optional<HierarchySummary> hierarchy() const;

  [[nodiscard]] Count bytes() const override { return inverse_->bytes(); }
  void reserve(int width) override { inverse_->reserve(width); }
  void multiply(Block<const T> x, Block<T> y, Epilogue<T> epilogue) override {
    inverse_->multiply(x, y, {std::ldexp(Real<T>{1}, -exponent_) * epilogue.alpha, epilogue.beta, epilogue.gamma});
  }

 private:
  Preconditioning kind_;
  int exponent_ = 0;
  std::unique_ptr<Operator<T>> inverse_;  ///< Of A / 2^exponent_.
};

/// Collective.
template <Scalar T>
MatrixSurvey survey_of(const StoredMatrix<T>& a) {
  return survey_matrix(a.csr(), a.exponent());
}

}  // namespace dspmv
