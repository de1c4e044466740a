#include "io/sources/scan.hpp"

#include <numeric>

#include "core/numbering.hpp"

namespace dspmv {
namespace {

/// Reads a source without random access, skipping the pieces that are known to hold none of the rows it wants.
class EntryScanner {
 public:
  EntryScanner(const MatrixSource& source, const RowSelection& selection, Count block_entries)
      : source_(source),
        selection_(selection),
        block_entries_(block_entries),
        pieces_(source.description().is_stream ? 1 : 256) {}

  void run(const ScanVisitor& visit) {
    const std::vector<Count> starts = survey();
    const bool survey_kept_all = starts.back() <= block_entries_;
    for (const Range places : cut_into_blocks(starts, block_entries_)) {
      if (!survey_kept_all) collect(places);
      visit(places.begin, assemble(entries_, places, source_.shape().cols, source_.description().repeats));
    }
  }

 private:
  /// Calls `use` with each selected entry of a piece, its row replaced by its place.
  Tally read_piece(Count piece, const auto& use) {
    return source_.read_entries({piece, pieces_}, [&](std::span<const Entry> batch) {
      for (const Entry& entry : batch) {
        if (const auto place = selection_.place_of(entry.row)) use(Entry{*place, entry.col, entry.value});
      }
    });
  }

  /// The first pass, which is the only one if a single block holds everything. Returns CSR row starts.
  std::vector<Count> survey() {
    std::vector<Count> starts(selection_.size() + 1);
    Tally tally;
    for (Count piece = 0; piece < pieces_; ++piece) {
      Range& span = spans_.emplace_back(Range{selection_.size(), 0});
      tally = tally + read_piece(piece, [&](const Entry& entry) {
                span = {std::min(span.begin, entry.row), std::max(span.end, entry.row + 1)};
                ++starts[entry.row + 1];
                if (std::ssize(entries_) < block_entries_) entries_.push_back(entry);
              });
    }
    source_.check(tally);
    std::inclusive_scan(starts.begin(), starts.end(), starts.begin());
    return starts;
  }

  void collect(Range places) {
    entries_.clear();
    for (Count piece = 0; piece < pieces_; ++piece) {
      if (spans_[piece].end <= places.begin || places.end <= spans_[piece].begin) continue;
      read_piece(piece, [&](const Entry& entry) {
        if (places.contains(entry.row)) entries_.push_back(entry);
      });
    }
  }

  const MatrixSource& source_;
  const RowSelection& selection_;
  Count block_entries_;
  Count pieces_;
  std::vector<Range> spans_;  ///< The places that each piece touches.
  std::vector<Entry> entries_;
};

}  // namespace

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

void scan_rows(const MatrixSource& source, const RowSelection& selection, const ScanVisitor& visit,
               Count block_entries) {
  const auto* by_rows = dynamic_cast<const RowSource*>(&source);
  if (by_rows == nullptr) {
    // A scanner holds the start of each of its rows.
    const Count window = std::max(4 * block_entries, Count{1} << 16U);
    for (Count first = 0; first == 0 || first < selection.size(); first += window) {
      const RowSelection part = selection.part({first, first + window});
      EntryScanner(source, part, block_entries).run([&](Count place, const GlobalCsr& rows) {
        visit(first + place, rows);
      });
    }
    return;
  }
  Count place = 0;
  for (const Range& range : selection.ranges()) {
    by_rows->read_blocks(range, block_entries, [&](Range rows, const GlobalCsr& block) {
      visit(place, block);
      place += rows.size();
    });
  }
}

RowSelection columns_used(const MatrixSource& source, const RowSelection& selection) {
  std::vector<Index> uses;
  std::size_t distinct = 0;
  scan_rows(source, selection, [&](Count /*first*/, const GlobalCsr& rows) {
    uses.insert(uses.end(), rows.columns.begin(), rows.columns.end());
    if (uses.size() <= 2 * distinct) return;
    uses = Numbering(uses).members();
    distinct = uses.size();
  });
  return RowSelection::of(Numbering(uses).members());
}

}  // namespace dspmv
