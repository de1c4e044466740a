#pragma once

#include <optional>
#include <vector>

#include "core/csr.hpp"
#include "partition/halo_plan.hpp"
#include "partition/layout.hpp"
#include "partition/redistribute.hpp"

namespace dspmv {

/// One rank's rows, split by who owns each column: A x = owned x + boundary ghosts.
template <Scalar T>
struct SplitMatrix {
  Layout rows;
  Layout cols;
  Csr<T> owned{};
  Csr<T> boundary{};                        ///< Only the rows that have a ghost; its columns number the ghosts.
  std::vector<LocalIndex> boundary_rows{};  ///< Which rows those are.
  HaloPlan halo{};

  [[nodiscard]] Count local_entries() const { return owned.entries() + boundary.entries(); }
};

/// Collective. Refuses a partition that gives some rank more rows or columns than a LocalIndex can number.
void require_local_indices(const Partition& partition, std::string_view what);

/// A square matrix has its columns where its rows are; any other, evenly spread.
Partition column_partition(const Partition& rows, Index cols);

/// Collective. Rounds the values to T. `rows` has the partition of `a`.
template <Scalar T>
SplitMatrix<T> split_by(const DistributedRows& a, const Layout& rows, const Layout& cols);

/// Collective. `order` is the layout into which both rows and columns have been brought, if any.
template <Scalar T>
SplitMatrix<T> split(const Comm& comm, const DistributedRows& a, const std::optional<Layout>& order = std::nullopt) {
  if (order) return split_by<T>(a, *order, *order);
  return split_by<T>(a, {comm, a.partition}, {comm, column_partition(a.partition, a.shape().cols)});
}

}  // namespace dspmv
