#pragma once

// The tentative prolongator, whose columns are the smooth errors cut into aggregates. Everything here is collective.

#include <optional>

#include "solvers/multigrid/level.hpp"

namespace dspmv {

template <Scalar T>
struct Tentative {
  DistributedCsr<T> prolongator;
  Buffer<T> near_null{};  ///< The coarse vectors from which it makes the level's near-null ones, if that has any.
};

// Each is empty if the aggregates would be too many to be worth a level, or none.

/// A column of ones for each aggregate of the `graph`.
template <Scalar T>
std::optional<Tentative<T>> tentative_of_constants(const DistributedCsr<T>& graph);

/// Orthonormal columns that span the near-null vectors on each aggregate of nodes. It leaves out the rows that have no
/// `links`.
template <Scalar T>
std::optional<Tentative<T>> tentative_of_vectors(const Level<T>& level, const DistributedCsr<T>& links);

}  // namespace dspmv
