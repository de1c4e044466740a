#include "io/sources/row_blocks.hpp"

#include "core/host_memory.hpp"
#include "core/meter.hpp"
#include "partition/partition.hpp"

namespace dspmv {

RowBlocks::RowBlocks(const RowSource& source, std::span<const Range> ranges, Count most_entries) : source_(source) {
  most_entries = std::min(most_entries, source.description().block_entries);
  std::vector<Range> windows;
  for (const Range range : ranges) {
    for (Index row = range.begin; row < range.end; row += cached_entries) {
      windows.push_back({row, std::min(row + cached_entries, range.end)});
    }
  }
  std::vector<std::vector<std::pair<Range, Count>>> cuts(windows.size());
  Meter meter(static_cast<double>(windows.size()));
  parallel_for(std::ssize(windows), [&](const Task& task) {
    const Range window = windows[task.index];
    const std::vector<Count> starts = source.row_starts(window);
    for (const Range rows : cut_into_blocks(starts, most_entries)) {
      cuts[task.index].emplace_back(rows.shifted(window.begin), starts[rows.end] - starts[rows.begin]);
    }
    meter.advance(1);
  });
  for (const auto& of_window : cuts) {
    for (const auto& [rows, entries] : of_window) {
      blocks_.push_back({rows, rows_, entries_});
      rows_ += rows.size();
      entries_ += entries;
    }
  }
}

Index RowBlocks::nearest(Count entries) const {
  const Block& block = std::ranges::lower_bound(blocks_, entries, {}, &Block::first_entry)[-1];
  return block.first_place + nearest_boundary(source_.row_starts(block.rows), entries - block.first_entry);
}

void RowBlocks::read(const BlockVisitor& visit, int stages) const {
  PerThread<GlobalCsr> room;
  Meter meter(static_cast<double>(blocks_.size()));
  const auto read_one = [&](const Task& task) {
    const Block& block = blocks_[task.index];
    const Count end = task.index + 1 < std::ssize(blocks_) ? blocks_[task.index + 1].first_entry : entries_;
    GlobalCsr& rows = room.mine();
    source_.read_block(block.rows, rows);
    if (rows.entries() > end - block.first_entry) throw changed_file(source_.name());
    visit(task, block.first_place, rows);
    meter.advance(1);
  };
  parallel_for(std::ssize(blocks_), read_one, stages);
}

GlobalCsr RowBlocks::read_all() const {
  GlobalCsr all{source_.shape().cols, large_vector<Count>(rows_ + 1), large_vector<Index>(entries_),
                large_vector<double>(entries_)};
  Count filled = 0;
  const auto place = [&](const Task& task, Count first_place, const GlobalCsr& rows) {
    Count first = 0;
    task.in_order([&] { first = std::exchange(filled, filled + rows.entries()); });
    for (Index row = 1; row <= rows.rows(); ++row) all.starts[first_place + row] = first + rows.starts[row];
    std::ranges::copy(rows.columns, all.columns.begin() + first);
    std::ranges::copy(rows.values, all.values.begin() + first);
  };
  read(place, 1);
  all.columns.resize(filled);
  all.values.resize(filled);
  return all;
}

}  // namespace dspmv
