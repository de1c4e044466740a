#pragma once

// One process reads selected rows of any source, with all its threads.

#include "io/sources/row_blocks.hpp"
#include "io/sources/row_selection.hpp"

namespace dspmv {

inline constexpr Count default_held_entries = Count{1} << 25U;

/// Visits the rows in blocks, whose tasks come in the order of the rows, in loops of so many `stages`. It holds at most
/// `held_entries` at once, or one longer row, so a source whose entries are in no order may take several passes.
template <WideScalar V>
void scan_blocks(const MatrixSource& source, const RowSelection& selection, const BlockVisitor<V>& visit,
                 int stages = 0, Count held_entries = default_held_entries, ColumnOrder order = ColumnOrder::ascending);

/// The same for all rows, whose columns may come in any order.
template <WideScalar V>
void scan_unsorted(const MatrixSource& source, const BlockVisitor<V>& visit, int stages);

template <WideScalar V>
using ScanVisitor = std::function<void(Count first_place, const GlobalCsr<V>& rows)>;

/// The same with one visit at a time, in the order of the rows, though from any thread.
template <WideScalar V>
void scan_rows(const MatrixSource& source, const RowSelection& selection, const ScanVisitor<V>& visit,
               Count held_entries = default_held_entries);

/// About what a scan takes for each entry that it holds.
template <WideScalar V>
inline constexpr Count held_entry_bytes = 2 * size_of<Entry<V>>;

/// About the most that a scan holds, for a source with so many rows and entries.
template <WideScalar V>
double scanning_bytes(Index rows, Count entries) {
  return static_cast<double>((8 * std::min(rows, 4 * default_held_entries)) +
                             (held_entry_bytes<V> * std::min(entries, default_held_entries)));
}

/// Unless the source has that already, it is read once, and its rows stay in memory for further scans as V.
template <WideScalar V>
std::unique_ptr<MatrixSource> with_row_access(std::unique_ptr<MatrixSource> source);

/// The columns that have an entry in the selected rows.
RowSelection columns_used(const MatrixSource& source, const RowSelection& selection);

}  // namespace dspmv
