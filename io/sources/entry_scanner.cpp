// The selected rows are cut into bands. The threads first group each piece of the source by band, and then assemble
// each band from its parts of all pieces.

#include "io/sources/entry_scanner.hpp"

#include <bit>
#include <mutex>

#include "core/meter.hpp"
#include "io/sources/entry_pieces.hpp"

namespace dspmv {
namespace {

/// Entries of one piece, with places for their rows.
template <WideScalar V>
struct BandedEntries {
  std::vector<Count> starts;  ///< Of each band.
  std::vector<Entry<V>> entries{};
};

template <WideScalar V>
class EntryScanner {
 public:
  /// About so many `entries` are selected.
  EntryScanner(const MatrixSource& source, RowSelection selection, double entries, Count held_entries)
      : source_(source), selection_(std::move(selection)), held_entries_(held_entries) {
    const auto band_entries = static_cast<double>(std::clamp<Count>(held_entries / 4, 1, cached_entries));
    const double bands = std::max(entries / band_entries, static_cast<double>(selection_.size()) / cached_entries);
    const Count band_rows = ceil_div(selection_.size(), static_cast<Count>(std::clamp(bands, 1.0, 1024.0)));
    shift_ = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(std::max<Count>(band_rows, 1) - 1)));
    sizes_.resize(ceil_div(selection_.size(), Count{1} << shift_));
  }

  /// The selection begins at `first_place` of the one that is visited.
  // NOLINTNEXTLINE(misc-no-recursion): on fewer rows
  void run(Count first_place, const BlockVisitor<V>& visit, int stages) {
    const bool holds_all = survey();
    for (const Range bands : cut_into_blocks(starts_of(sizes_), held_entries_)) {
      const Range places = places_in(bands);
      if (const Count size = sizes_[bands.begin]; size > held_entries_ && places.size() > 1) {
        drop();
        EntryScanner(source_, selection_.part(places), static_cast<double>(size), held_entries_)
            .run(first_place + places.begin, visit, stages);
        continue;
      }
      if (!holds_all) collect(bands);
      Meter meter(static_cast<double>(bands.size()));
      const auto visit_band = [&](const Task& task) {
        const Count band = bands.begin + task.index;
        GlobalCsr<V> rows = assemble_band(band);
        visit(task, first_place + (band << shift_), rows);
        meter.advance(1);
      };
      parallel_for(bands.size(), visit_band, stages);
    }
  }

 private:
  [[nodiscard]] Range places_in(Range bands) const {
    return {bands.begin << shift_, std::min(bands.end << shift_, selection_.size())};
  }

  void drop() { held_.assign(pieces_.size(), {}); }

  /// Calls `use` with each entry that is selected and lies in these bands, its row replaced by its place.
  void select(std::span<const Entry<V>> entries, Range bands, const auto& use) const {
    const Range places = places_in(bands);
    const bool is_one_range = selection_.ranges().size() == 1;
    const Index first_row = is_one_range ? selection_.ranges().front().begin : 0;
    for (const Entry<V>& entry : entries) {
      const Count place = is_one_range ? entry.row - first_row : selection_.place_of(entry.row).value_or(-1);
      if (places.contains(place)) use(Entry<V>{place, entry.col, entry.value});
    }
  }

  [[nodiscard]] std::vector<Count> count_by_band(std::span<const Entry<V>> entries, Range bands) const {
    std::vector<Count> sizes(sizes_.size());
    select(entries, bands, [&](const Entry<V>& entry) { ++sizes[entry.row >> shift_]; });
    return sizes;
  }

  void hold(Count piece, std::span<const Entry<V>> entries, Range bands, std::span<const Count> sizes) {
    BandedEntries<V> banded{starts_of(sizes)};
    if (banded.starts.back() == 0) return;
    banded.entries.resize(banded.starts.back());
    std::vector<Count> cursors = banded.starts;
    select(entries, bands, [&](const Entry<V>& entry) { banded.entries[cursors[entry.row >> shift_]++] = entry; });
    held_[piece].push_back(std::move(banded));
  }

  /// The first pass, which finds the size of each band. Returns whether it could hold all the entries.
  bool survey() {
    const Range all{0, std::ssize(sizes_)};
    drop();
    touched_.assign(pieces_.size(), {all.end, 0});
    std::mutex mutex;
    Count total = 0;
    const auto take = [&](const Task& task, std::span<const Entry<V>> entries) {
      const std::vector<Count> sizes = count_by_band(entries, all);
      Range& touched = touched_[task.index];
      std::unique_lock lock(mutex);
      for (Count band = 0; band < all.end; ++band) {
        if (sizes[band] > 0) touched = {std::min(touched.begin, band), std::max(touched.end, band + 1)};
        sizes_[band] += sizes[band];
        total += sizes[band];
      }
      if (total > held_entries_) return;
      lock.unlock();
      hold(task.index, entries, all, sizes);
    };
    source_.check(pieces_.read<V>(take, 0));
    return total <= held_entries_;
  }

  /// It skips the pieces that are known to hold none of these bands.
  void collect(Range bands) {
    drop();
    const auto take = [&](const Task& task, std::span<const Entry<V>> entries) {
      hold(task.index, entries, bands, count_by_band(entries, bands));
    };
    pieces_.read<V>(
        take, 0, [&](Count piece) { return touched_[piece].begin < bands.end && bands.begin < touched_[piece].end; });
  }

  [[nodiscard]] GlobalCsr<V> assemble_band(Count band) const {
    std::vector<std::span<const Entry<V>>> parts;
    for (const std::vector<BandedEntries<V>>& of_piece : held_) {
      for (const auto& [starts, entries] : of_piece) {
        parts.push_back(std::span(entries).subspan(starts[band], starts[band + 1] - starts[band]));
      }
    }
    return assemble_parts<V>(parts, places_in({band, band + 1}), source_.shape().cols, source_.description().repeats);
  }

  const MatrixSource& source_;
  RowSelection selection_;
  Count held_entries_;
  EntryPieces pieces_{source_, {}, 4 * cached_entries};
  int shift_ = 0;                                    ///< From a place to its band.
  std::vector<Count> sizes_;                         ///< Of the bands.
  std::vector<Range> touched_;                       ///< The bands that each piece has entries in.
  std::vector<std::vector<BandedEntries<V>>> held_;  ///< By piece.
};

}  // namespace

template <WideScalar V>
void scan_entries(const MatrixSource& source, const RowSelection& selection, const BlockVisitor<V>& visit, int stages,
                  Count held_entries) {
  const double part =
      static_cast<double>(selection.size()) / static_cast<double>(std::max<Index>(1, source.shape().rows));
  EntryScanner<V>(source, selection, part * source.description().entries, held_entries).run(0, visit, stages);
}

DSPMV_INSTANTIATE_WIDE(scan_entries);

}  // namespace dspmv
