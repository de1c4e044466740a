#pragma once

#include "solvers/multigrid/level.hpp"

namespace dspmv {

struct Aggregates {
  Buffer<Index> of_row;  ///< The number of each row's aggregate, or -1 if the row has no links.
  Partition roots;       ///< The aggregates whose roots each rank holds.
};

/// Collective. Groups the rows of a graph around roots that lie more than two links apart. The real part of an entry is
/// the strength of its link. The result does not depend on how the rows are spread over the ranks.
template <Scalar T>
Aggregates aggregate(const DistributedCsr<T>& graph);

}  // namespace dspmv
