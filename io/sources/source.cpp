#include "io/sources/source.hpp"

namespace dspmv {
namespace {

/// Has `read` give `sink` entries that are stored as another type, or as its own.
template <WideScalar Stored, WideScalar V>
Tally read_converted(const std::string& name, const EntrySink<V>& sink, const auto& read) {
  if constexpr (std::same_as<Stored, V>) {
    return read(sink);
  } else {
    std::vector<Entry<V>> converted;
    return read([&](std::span<const Entry<Stored>> batch) {
      converted.resize(batch.size());
      std::ranges::transform(batch, converted.begin(), [&](const Entry<Stored>& entry) {
        return Entry<V>{entry.row, entry.col, convert_value<V>(name, entry.value)};
      });
      sink(converted);
    });
  }
}

/// The same for a block that is to be filled.
template <WideScalar Stored, WideScalar V>
void fill_converted(const std::string& name, GlobalCsr<V>& block, const auto& fill) {
  if constexpr (std::same_as<Stored, V>) {
    fill(block);
  } else {
    GlobalCsr<Stored> stored{block.cols, block.starts, std::move(block.columns),
                             std::vector<Stored>(block.values.size())};
    fill(stored);
    block.columns = std::move(stored.columns);
    std::ranges::transform(stored.values, block.values.begin(),
                           [&](Stored value) { return convert_value<V>(name, value); });
  }
}

template <WideScalar V>
Tally read_by_rows(const RowSource& source, Share share, const EntrySink<V>& sink) {
  const Range mine = share.of(source.shape().rows);
  EntryBatcher<V> batcher(sink);
  GlobalCsr<V> block;
  for (Index first = mine.begin; first < mine.end; first += cached_entries) {
    const std::vector<Count> starts = source.row_starts({first, std::min(first + cached_entries, mine.end)});
    for (const Range rows : cut_into_blocks(starts, source.description().block_entries)) {
      source.read_block(rows.shifted(first), block);
      for_each_entry(first + rows.begin, block, [&](const Entry<V>& entry) { batcher.add(entry); });
    }
  }
  batcher.flush();
  return {};
}

}  // namespace

template <WideScalar V>
Tally SourceOf<V>::read_into(Share share, const EntrySink<double>& sink) const {
  return read_converted<V>(name(), sink, [&](const EntrySink<V>& stored) { return read_share(share, stored); });
}

template <WideScalar V>
Tally SourceOf<V>::read_into(Share share, const EntrySink<Complex<double>>& sink) const {
  return read_converted<V>(name(), sink, [&](const EntrySink<V>& stored) { return read_share(share, stored); });
}

template <WideScalar V>
void RowSource::read_block(Range rows, GlobalCsr<V>& block, ColumnOrder order) const {
  block.cols = shape().cols;
  block.starts = row_starts(rows);
  const Count origin = block.starts.front();
  block.columns.resize(block.starts.back() - origin);
  block.values.resize(block.starts.back() - origin);
  read_stored(rows, block);
  for (Count& start : block.starts) start -= origin;
  if (order == ColumnOrder::ascending || !plainly_lacks_repeats(block)) canonicalize(block, description().repeats);
}

Tally RowSource::read_into(Share share, const EntrySink<double>& sink) const {
  return read_by_rows(*this, share, sink);
}

Tally RowSource::read_into(Share share, const EntrySink<Complex<double>>& sink) const {
  return read_by_rows(*this, share, sink);
}

template <WideScalar V>
void RowSourceOf<V>::read_stored(Range rows, GlobalCsr<double>& block) const {
  fill_converted<V>(name(), block, [&](GlobalCsr<V>& stored) { fill_block(rows, stored); });
}

template <WideScalar V>
void RowSourceOf<V>::read_stored(Range rows, GlobalCsr<Complex<double>>& block) const {
  fill_converted<V>(name(), block, [&](GlobalCsr<V>& stored) { fill_block(rows, stored); });
}

std::vector<std::string> notes_on(const MatrixSource& source) {
  std::vector<std::string> notes;
  if (source.remarks.is_unconverged) notes.push_back(source.name() + ": comes from a run that had not converged");
  if (!source.caveat.empty()) notes.push_back(source.name() + ": " + source.caveat);
  return notes;
}

template <WideScalar V>
Error not_finite(const std::string& name, const Entry<V>& entry) {
  return bad_input("{}: the value in row {}, column {} (counted from 0) is {}, {} not finite", name, entry.row,
                   entry.col, entry.value, is_complex<V> ? "whose magnitude is" : "which is");
}

Error changed_file(const std::string& name) {
  return bad_input("{}: changed while the job ran", name);
}

template void RowSource::read_block(Range, GlobalCsr<double>&, ColumnOrder) const;
template void RowSource::read_block(Range, GlobalCsr<Complex<double>>&, ColumnOrder) const;
DSPMV_INSTANTIATE_WIDE_CLASS(SourceOf);
DSPMV_INSTANTIATE_WIDE_CLASS(RowSourceOf);
DSPMV_INSTANTIATE_WIDE(not_finite);

}  // namespace dspmv
