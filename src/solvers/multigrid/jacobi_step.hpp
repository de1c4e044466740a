#pragma once

#include "solvers/multigrid/level.hpp"

namespace dspmv {

/// A damped Jacobi step along the strong links of a matrix. It smooths the way to the next level, and its entries are
/// the graph on which the aggregates grow.
template <Scalar T>
struct JacobiStep {
  DistributedCsr<T> matrix;  ///< I - W A
  Buffer<T> weights;
};

/// Collective. The `kinds` go by local column, and are null if there is only one.
template <Scalar T>
JacobiStep<T> jacobi_step(const DistributedCsr<T>& a, StrengthRule rule, const int* kinds = nullptr) {
  return collectively(a.context->comm, [&]() -> JacobiStep<T> {
    auto [csr, weights] = multigrid_kernels_for(a).transfer->jacobi_matrix(a.local, square_rows(a, kinds), rule);
    return {{a.context, a.distribution, std::move(csr)}, std::move(weights)};
  });
}

/// Collective. I - A W, which is W^-1 (I - W A) W.
template <Scalar T>
DistributedCsr<T> weighted_on_the_right(JacobiStep<T> step) {
  const Buffer<T> weights = by_column(step.matrix, step.weights);
  multigrid_kernels_for(step.matrix)
      .scaling->scale_in_place(step.matrix.local, {step.weights.data(), true, true}, {weights.data(), true, false});
  return std::move(step.matrix);
}

}  // namespace dspmv
