#pragma once

// Smoothed aggregation: the way from one level to the next. Everything here is collective.

#include "solvers/multigrid/settings.hpp"
#include "solvers/multigrid/tentative.hpp"

namespace dspmv {

/// The coarse matrix is R A P.
template <Scalar T>
struct Coarsening {
  DistributedCsr<T> prolongator;
  DistributedCsr<T> restrictor;
  Level<T> coarse;
};

/// It shares the matrix.
template <Scalar T>
Level<T> finest_level(const DistributedCsr<T>& a, SmoothErrors<T> errors);

/// Empty if nothing coarsens. If `kept` is not null, it supplies the tentative prolongator if it has one, and else gets
/// it.
template <Scalar T>
std::optional<Coarsening<T>> coarsen(const Level<T>& level, bool is_hermitian, std::optional<Tentative<T>>* kept);

}  // namespace dspmv
