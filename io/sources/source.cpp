#include "io/sources/source.hpp"

#include "core/host_memory.hpp"

namespace dspmv {
namespace {

constexpr Count cache_friendly_entries = Count{1} << 16U;

}  // namespace

GlobalCsr RowSource::read_rows(Range rows) const {
  const std::vector<Count> starts = row_starts(rows);
  GlobalCsr all{shape().cols};
  reserve_large(all.starts, std::ssize(starts));
  reserve_large(all.columns, starts.back() - starts.front());
  reserve_large(all.values, starts.back() - starts.front());
  visit_blocks(rows.begin, starts, cache_friendly_entries,
               [&](Range part, const GlobalCsr& block) { append_rows(all, block, {0, part.size()}); });
  return all;
}

void RowSource::read_blocks(Range rows, Count block_entries, const BlockVisitor& visit) const {
  block_entries = std::min(block_entries, cache_friendly_entries);
  for (Index first = rows.begin; first < rows.end; first += block_entries) {
    visit_blocks(first, row_starts({first, std::min(first + block_entries, rows.end)}), block_entries, visit);
  }
}

void RowSource::visit_blocks(Index first_row, std::span<const Count> starts, Count block_entries,
                             const BlockVisitor& visit) const {
  GlobalCsr block{shape().cols};
  for (const Range part : cut_into_blocks(starts, block_entries)) {
    const Count origin = starts[part.begin];
    block.starts.assign(starts.begin() + part.begin, starts.begin() + part.end + 1);
    block.columns.resize(starts[part.end] - origin);
    block.values.resize(starts[part.end] - origin);
    read_stored(part.shifted(first_row), block);
    for (Count& start : block.starts) start -= origin;
    canonicalize(block, description().repeats);
    visit(part.shifted(first_row), block);
  }
}

Tally RowSource::read_entries(Share share, const EntrySink& sink) const {
  EntryBatcher batcher(sink);
  read_blocks(share.of(shape().rows), cache_friendly_entries, [&](Range rows, const GlobalCsr& block) {
    for_each_entry(rows.begin, block, [&](const Entry& entry) { batcher.add(entry); });
  });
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

Error complex_values(const std::string& name) {
  return bad_input("{}: {}", name, values_are_complex);
}

}  // namespace dspmv
