#pragma once

#include "core/threads.hpp"
#include "io/sources/source.hpp"
#include "partition/partition.hpp"

namespace dspmv {

/// Is called by several threads at once. The rows have no repeats, and are the visitor's to change. Their place is
/// their number among those that are read.
template <WideScalar V>
using BlockVisitor = std::function<void(const Task& task, Count first_place, GlobalCsr<V>& rows)>;

/// Some rows of a source, cut into blocks that a thread reads at once.
class RowBlocks {
 public:
  /// Reads the lengths of the rows. A block has at most `most_entries`, or one row if that is longer.
  RowBlocks(const RowSource& source, std::span<const Range> ranges,
            Count most_entries = std::numeric_limits<Count>::max());
  RowBlocks(const RowSource& source, Range rows) : RowBlocks(source, {&rows, 1}) {}

  [[nodiscard]] const RowSource& source() const { return source_; }

  /// As stored, so before repeats are merged.
  [[nodiscard]] Count entries() const { return entries_; }

  /// Collective. Cuts all rows into `parts` of equally many entries, if the ranks' blocks follow one another.
  [[nodiscard]] Partition cut(const Comm& comm, int parts) const;

  /// The tasks come in the order of the rows, in a loop of so many `stages`.
  template <WideScalar V>
  void read(const BlockVisitor<V>& visit, int stages, ColumnOrder order = ColumnOrder::ascending) const;

  /// Reads only the source's `starts` of each block. `first_entry` counts the stored entries of the blocks before it.
  void read_starts(
      const std::function<void(Count first_place, Count first_entry, std::span<const Count> starts)>& visit) const;

  /// Of one range of rows. This thread reads a file's arrays and keeps nothing, but the file system's cache does.
  void read_ahead() const;

  /// All of them as one matrix.
  template <WideScalar V>
  [[nodiscard]] GlobalCsr<V> read_all() const;

 private:
  struct Block {
    Range rows;
    Count first_place;
    Range entries;
  };

  void for_each(const std::function<void(const Task&, const Block&)>& visit, int stages) const;

  const RowSource& source_;
  std::vector<Block> blocks_;
  Count rows_ = 0;
  Count entries_ = 0;
};

}  // namespace dspmv
