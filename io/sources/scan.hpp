#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "io/sources/source.hpp"

namespace dspmv {

/// Some rows of a matrix. A row's place is its number among them.
class RowSelection {
 public:
  /// The ranges ascend and do not overlap.
  explicit RowSelection(std::vector<Range> ranges);

  /// The rows ascend without repeats.
  static RowSelection of(std::span<const Index> rows);

  [[nodiscard]] std::vector<Index> rows() const;

  /// The rows at these places.
  [[nodiscard]] RowSelection part(Range places) const;

  [[nodiscard]] const std::vector<Range>& ranges() const { return ranges_; }
  [[nodiscard]] Count size() const { return first_places_.back(); }
  [[nodiscard]] Index row_at(Count place) const;
  [[nodiscard]] std::optional<Count> place_of(Index row) const;

  /// The same for a row that must be selected.
  [[nodiscard]] Count at(Index row) const;

 private:
  std::vector<Range> ranges_;
  std::vector<Count> first_places_{0};
};

using ScanVisitor = std::function<void(Count first_place, const GlobalCsr& rows)>;

inline constexpr Count default_block_entries = Count{1} << 25U;

/// One process reads the selected rows, and visits them in order, in canonical blocks of at most `block_entries` (or
/// one longer row). A source whose entries are in no order takes a pass for each block.
void scan_rows(const MatrixSource& source, const RowSelection& selection, const ScanVisitor& visit,
               Count block_entries = default_block_entries);

/// About the most that a scan holds, for a source with so many rows and entries.
inline double scanning_bytes(Index rows, Count entries) {
  return static_cast<double>((8 * std::min(rows, 4 * default_block_entries)) +
                             (48 * std::min(entries, default_block_entries)));
}

/// The columns that have an entry in the selected rows.
RowSelection columns_used(const MatrixSource& source, const RowSelection& selection);

}  // namespace dspmv
