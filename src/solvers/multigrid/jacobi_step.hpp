#pragma once

#include "solvers/multigrid/level.hpp"

namespace dspmv {

/// A damped Jacobi step along the strong links of a matrix. It smooths the way to the next level, and its entries are
/// the graph on which the aggregates grow. Every member is collective.
template <Scalar T>
class JacobiStep {
 public:
  /// `a` must outlive it. The `kinds` go by local column, and are empty if there is only one.
  JacobiStep(const DistributedCsr<T>& a, StrengthRule rule, Buffer<int> kinds = {}) : a_(a), kinds_(std::move(kinds)) {
    const JacobiWeights<T> own = collectively(comm(), [&] { return kernels().jacobi_weights(rows(), rule); });
    jacobi_ = {by_column(a, own.weights), by_column(a, own.least)};
  }

  /// I - W A
  [[nodiscard]] DistributedCsr<T> for_prolongation() const { return matrix({false, false}); }

  /// I - A W. For a Hermitian matrix that is the adjoint of the other, which so takes no transposition.
  [[nodiscard]] DistributedCsr<T> for_restriction(bool is_hermitian) const { return matrix({true, is_hermitian}); }

  /// For each of this rank's rows. It is infinite if the row has no links.
  [[nodiscard]] const float* least_links() const { return jacobi_.least.data() + rows().first_own; }

 private:
  [[nodiscard]] const Comm& comm() const { return a_.context->comm; }
  [[nodiscard]] TransferKernels<T>& kernels() const { return *multigrid_kernels_for(a_).transfer; }
  [[nodiscard]] SquareRows<T> rows() const { return square_rows(a_, kinds_.data()); }

  [[nodiscard]] DistributedCsr<T> matrix(JacobiSide side) const {
    const JacobiRows<T> jacobi{jacobi_.weights.data(), jacobi_.least.data()};
    return {a_.context, a_.distribution,
            collectively(comm(), [&] { return kernels().jacobi_matrix(a_.local, rows(), jacobi, side); })};
  }

  const DistributedCsr<T>& a_;
  Buffer<int> kinds_;
  JacobiWeights<T> jacobi_;
};

}  // namespace dspmv
