#include "io/sources/entry_pieces.hpp"

#include <numeric>

#include "core/meter.hpp"

namespace dspmv {

EntryPieces::EntryPieces(const MatrixSource& source, Share share, Count piece_entries)
    : source_(source), share_(share), piece_entries_(std::max(piece_entries, source.description().block_entries)) {
  constexpr double most_pieces = 1e5;
  const double pieces = source.description().entries / static_cast<double>(share.count * piece_entries_);
  if (!source.description().is_stream) pieces_ = 1 + static_cast<Count>(std::min(pieces, most_pieces));
}

template <WideScalar V>
Tally EntryPieces::read(const Visitor<V>& visit, int stages, const std::function<bool(Count)>& is_wanted) const {
  const bool is_stream = source_.description().is_stream;
  const auto longest = static_cast<std::size_t>(piece_entries_ + (piece_entries_ / 4));
  std::vector<Tally> tallies(pieces_);
  PerThread<std::vector<Entry<V>>> room;
  Meter meter(is_stream ? source_.description().entries : static_cast<double>(pieces_));
  const auto read_one = [&](const Task& task) {
    meter.advance(1);
    if (is_wanted && !is_wanted(task.index)) return;
    std::vector<Entry<V>>& entries = room.mine();
    entries.clear();
    entries.reserve(longest + EntryBatcher<V>::batch_size);
    const Share piece{(share_.index * pieces_) + task.index, share_.count * pieces_};
    tallies[task.index] = source_.read_entries<V>(piece, [&](std::span<const Entry<V>> batch) {
      entries.insert(entries.end(), batch.begin(), batch.end());
      if (entries.size() < longest) return;
      visit(task.unfinished(), entries);
      meter.advance(is_stream ? std::ssize(entries) : 0);
      entries.clear();
    });
    visit(task, entries);
  };
  parallel_for(pieces_, read_one, stages);
  return std::accumulate(tallies.begin(), tallies.end(), Tally());
}

template Tally EntryPieces::read(const Visitor<double>&, int, const std::function<bool(Count)>&) const;
template Tally EntryPieces::read(const Visitor<Complex<double>>&, int, const std::function<bool(Count)>&) const;

}  // namespace dspmv
