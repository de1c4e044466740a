#include "io/sources/row_selection.hpp"

#include <numeric>

#include "core/error.hpp"

namespace dspmv {

RowSelection::RowSelection(std::vector<Range> ranges) : ranges_(std::move(ranges)) {
  for (const Range& range : ranges_) first_places_.push_back(first_places_.back() + range.size());
}

RowSelection RowSelection::of(std::span<const Index> rows) {
  std::vector<Range> ranges;
  for (const Index row : rows) {
    if (ranges.empty() || ranges.back().end != row) ranges.push_back({row, row});
    ++ranges.back().end;
  }
  return RowSelection(std::move(ranges));
}

std::vector<Index> RowSelection::rows() const {
  std::vector<Index> rows(size());
  for (std::size_t i = 0; i < ranges_.size(); ++i) {
    std::iota(rows.begin() + first_places_[i], rows.begin() + first_places_[i + 1], ranges_[i].begin);
  }
  return rows;
}

RowSelection RowSelection::part(Range places) const {
  std::vector<Range> ranges;
  for (std::size_t i = 0; i < ranges_.size(); ++i) {
    const Range common{std::max(places.begin, first_places_[i]), std::min(places.end, first_places_[i + 1])};
    if (common.size() > 0) ranges.push_back(common.shifted(ranges_[i].begin - first_places_[i]));
  }
  return RowSelection(std::move(ranges));
}

Index RowSelection::row_at(Count place) const {
  const auto i = std::ranges::upper_bound(first_places_, place) - first_places_.begin() - 1;
  return ranges_[i].begin + (place - first_places_[i]);
}

std::optional<Count> RowSelection::place_of(Index row) const {
  const auto range = std::ranges::upper_bound(ranges_, row, {}, &Range::end);
  if (range == ranges_.end() || row < range->begin) return std::nullopt;
  return first_places_[range - ranges_.begin()] + (row - range->begin);
}

Count RowSelection::at(Index row) const {
  if (const std::optional<Count> place = place_of(row)) return *place;
  throw bad_input("the matrix has changed while it was checked");
}

}  // namespace dspmv
