#include "partition/split_matrix.hpp"

#include <limits>

#include "core/numbering.hpp"
#include "core/text.hpp"

namespace dspmv {
namespace {

constexpr Count most_local = std::numeric_limits<LocalIndex>::max();

/// Every use of a column outside `owned`.
std::vector<Index> foreign_columns(const GlobalCsr& a, Range owned, Count uses) {
  std::vector<Index> columns;
  reserve_large(columns, uses);
  std::ranges::copy_if(a.columns, std::back_inserter(columns), [&](Index column) { return !owned.contains(column); });
  return columns;
}

template <Scalar T>
void reserve(Csr<T>& a, Index cols, Count entries) {
  a.cols = cols;
  reserve_large(a.columns, entries);
  reserve_large(a.values, entries);
}

template <Scalar T>
void append(Csr<T>& a, Index column, double value) {
  a.columns.push_back(static_cast<LocalIndex>(column));
  a.values.push_back(static_cast<T>(value));
}

/// Fills the two blocks of `parts`, and returns the ghosts.
template <Scalar T>
std::vector<Index> fill_blocks(const GlobalCsr& a, SplitMatrix<T>& parts) {
  const Range owned = parts.cols.owned();
  const Count foreign_entries = std::ranges::count_if(a.columns, [&](Index column) { return !owned.contains(column); });
  const Numbering ghosts(foreign_columns(a, owned, foreign_entries));
  if (ghosts.size() > most_local) {
    throw bad_input("one rank needs {} values of other ranks, and the limit is {}; use more ranks",
                    with_commas(ghosts.size()), with_commas(most_local));
  }

  reserve(parts.owned, owned.size(), a.entries() - foreign_entries);
  reserve(parts.boundary, ghosts.size(), foreign_entries);
  parts.owned.starts.reserve(a.starts.size());
  parts.boundary.starts.reserve(a.starts.size());
  for (Index row = 0; row < a.rows(); ++row) {
    for (Count k = a.starts[row]; k < a.starts[row + 1]; ++k) {
      if (const Index column = a.columns[k]; owned.contains(column)) {
        append(parts.owned, column - owned.begin, a.values[k]);
      } else {
        append(parts.boundary, ghosts.number_of(column), a.values[k]);
      }
    }
    parts.owned.starts.push_back(std::ssize(parts.owned.columns));
    parts.boundary.starts.push_back(std::ssize(parts.boundary.columns));
  }
  parts.boundary_rows = drop_empty_rows(parts.boundary);
  return ghosts.members();
}

}  // namespace

void require_local_indices(const Partition& partition, std::string_view what) {
  if (partition.largest() <= most_local) return;
  throw SharedError(bad_input("one rank would own {} {}, and the limit is {}; use more ranks",
                              with_commas(partition.largest()), what, with_commas(most_local)));
}

Partition column_partition(const Partition& rows, Index cols) {
  return rows.total() == cols ? rows : Partition::even(cols, rows.ranks());
}

template <Scalar T>
SplitMatrix<T> split_by(const DistributedRows& a, const Layout& rows, const Layout& cols) {
  require_local_indices(rows.partition(), "rows");
  require_local_indices(cols.partition(), "columns");

  SplitMatrix<T> parts{rows, cols};
  const std::vector<Index> ghosts = collectively(rows.comm(), [&] { return fill_blocks(a.local, parts); });
  parts.halo = plan_halo(rows.comm(), cols.partition(), ghosts);
  return parts;
}

DSPMV_INSTANTIATE(split_by);

}  // namespace dspmv
