#include "io/sources/source.hpp"

namespace dspmv {

void RowSource::read_block(Range rows, GlobalCsr& block, ColumnOrder order) const {
  block.cols = shape().cols;
  block.starts = row_starts(rows);
  const Count origin = block.starts.front();
  block.columns.resize(block.starts.back() - origin);
  block.values.resize(block.starts.back() - origin);
  read_stored(rows, block);
  for (Count& start : block.starts) start -= origin;
  if (order == ColumnOrder::ascending || !plainly_lacks_repeats(block)) canonicalize(block, description().repeats);
}

Tally RowSource::read_entries(Share share, const EntrySink& sink) const {
  const Range mine = share.of(shape().rows);
  EntryBatcher batcher(sink);
  GlobalCsr block;
  for (Index first = mine.begin; first < mine.end; first += cached_entries) {
    const std::vector<Count> starts = row_starts({first, std::min(first + cached_entries, mine.end)});
    for (const Range rows : cut_into_blocks(starts, description().block_entries)) {
      read_block(rows.shifted(first), block);
      for_each_entry(first + rows.begin, block, [&](const Entry& entry) { batcher.add(entry); });
    }
  }
  batcher.flush();
  return {};
}

std::vector<std::string> notes_on(const MatrixSource& source) {
  std::vector<std::string> notes;
  if (source.remarks.is_unconverged) notes.push_back(source.name() + ": comes from a run that had not converged");
  if (!source.caveat.empty()) notes.push_back(source.name() + ": " + source.caveat);
  return notes;
}

Error not_finite(const std::string& name, const Entry& entry) {
  return bad_input("{}: the value in row {}, column {} (counted from 0) is {}, which is not finite", name, entry.row,
                   entry.col, entry.value);
}

Error changed_file(const std::string& name) {
  return bad_input("{}: changed while the job ran", name);
}

Error complex_values(const std::string& name) {
  return bad_input("{}: {}", name, values_are_complex);
}

}  // namespace dspmv
