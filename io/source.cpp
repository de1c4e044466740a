#include "io/source.hpp"

#include <cmath>

#include "core/error.hpp"

namespace dspmv {
namespace {

constexpr Count cache_friendly_entries = Count{1} << 18U;

void validate(const std::string& name, Index first_row, const GlobalCsr& block) {
  for (Index row = 0; row < block.rows(); ++row) {
    for (Count k = block.starts[row]; k < block.starts[row + 1]; ++k) {
      const Index column = block.columns[k];
      if (column < 0 || column >= block.cols) {
        throw bad_input("{}: row {} has an entry in column {}, but the matrix has {} columns (all counted from 0)",
                        name, first_row + row, column, block.cols);
      }
      if (!std::isfinite(block.values[k])) {
        throw bad_input("{}: the value in row {}, column {} (counted from 0) is {}; every value must be finite", name,
                        first_row + row, column, block.values[k]);
      }
    }
  }
}

class TransposedSource final : public MatrixSource {
 public:
  explicit TransposedSource(std::unique_ptr<MatrixSource> source)
      : MatrixSource(describe(source->description())), source_(std::move(source)) {}

  [[nodiscard]] Tally read_entries(Share share, const EntrySink& sink) const override {
    EntryBatcher batcher(sink);
    const Tally tally = source_->read_entries(share, [&](std::span<const Entry> entries) {
      for (const Entry& entry : entries) batcher.add({entry.col, entry.row, entry.value});
    });
    batcher.flush();
    return tally;
  }

  void check(const Tally& whole) const override { source_->check(whole); }

 private:
  static Description describe(Description original) {
    original.shape = original.shape.transposed();
    return original;
  }

  std::unique_ptr<MatrixSource> source_;
};

}  // namespace

GlobalCsr RowSource::read_rows(Range rows) const {
  return read_block(rows, row_starts(rows));
}

GlobalCsr RowSource::read_block(Range rows, std::vector<Count> starts) const {
  const Count origin = starts.front();
  const Count entries = starts.back() - origin;
  GlobalCsr block{shape().cols, std::move(starts), std::vector<Index>(entries), std::vector<double>(entries)};
  read_stored(rows, block);
  for (Count& start : block.starts) start -= origin;
  validate(name(), rows.begin, block);
  canonicalize(block, description().repeats);
  return block;
}

void RowSource::read_blocks(Range rows, Count block_entries, const BlockVisitor& visit) const {
  block_entries = std::min(block_entries, cache_friendly_entries);
  for (Index first = rows.begin; first < rows.end; first += block_entries) {
    const std::vector<Count> starts = row_starts({first, std::min(first + block_entries, rows.end)});
    for (const Range part : cut_into_blocks(starts, block_entries)) {
      const Range block = part.shifted(first);
      visit(block, read_block(block, {starts.begin() + part.begin, starts.begin() + part.end + 1}));
    }
  }
}

Tally RowSource::read_entries(Share share, const EntrySink& sink) const {
  EntryBatcher batcher(sink);
  read_blocks(share.of(shape().rows), cache_friendly_entries, [&](Range rows, const GlobalCsr& block) {
    for (Index row = 0; row < block.rows(); ++row) {
      for (Count k = block.starts[row]; k < block.starts[row + 1]; ++k) {
        batcher.add({rows.begin + row, block.columns[k], block.values[k]});
      }
    }
  });
  batcher.flush();
  return {};
}

std::unique_ptr<MatrixSource> transposed(std::unique_ptr<MatrixSource> source) {
  return std::make_unique<TransposedSource>(std::move(source));
}

}  // namespace dspmv
