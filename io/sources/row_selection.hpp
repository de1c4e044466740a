#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/types.hpp"

namespace dspmv {

/// Some rows of a matrix. A row's place is its number among them.
class RowSelection {
 public:
  /// The ranges ascend and do not overlap.
  explicit RowSelection(std::vector<Range> ranges);

  static RowSelection all(Index rows) { return RowSelection({{0, rows}}); }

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

}  // namespace dspmv
