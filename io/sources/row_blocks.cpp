#include "io/sources/row_blocks.hpp"

#include "core/host_memory.hpp"
#include "core/meter.hpp"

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
      blocks_.push_back({rows, rows_, {entries_, entries_ + entries}});
      rows_ += rows.size();
      entries_ += entries;
    }
  }
}

Partition RowBlocks::cut(const Comm& comm, int parts) const {
  return Partition::by_entries(comm, parts, rows_, entries_, [&](Count entries) {
    const Block& block =
        std::ranges::lower_bound(blocks_, entries, {}, [](const Block& b) { return b.entries.begin; })[-1];
    return block.first_place + nearest_boundary(source_.row_starts(block.rows), entries - block.entries.begin);
  });
}

void RowBlocks::for_each(const std::function<void(const Task&, const Block&)>& visit, int stages) const {
  Meter meter(static_cast<double>(blocks_.size()));
  const auto visit_one = [&](const Task& task) {
    visit(task, blocks_[task.index]);
    meter.advance(1);
  };
  parallel_for(std::ssize(blocks_), visit_one, stages);
}

template <WideScalar V>
void RowBlocks::read(const BlockVisitor<V>& visit, int stages, ColumnOrder order) const {
  PerThread<GlobalCsr<V>> room;
  const auto read_one = [&](const Task& task, const Block& block) {
    GlobalCsr<V>& rows = room.mine();
    source_.read_block(block.rows, rows, order);
    if (rows.entries() > block.entries.size()) throw changed_file(source_.name());
    visit(task, block.first_place, rows);
  };
  for_each(read_one, stages);
}

void RowBlocks::read_starts(const std::function<void(Count, Count, std::span<const Count>)>& visit) const {
  const auto read_one = [&](const Task& /*task*/, const Block& block) {
    const std::vector<Count> starts = source_.row_starts(block.rows);
    if (starts.back() - starts.front() != block.entries.size()) throw changed_file(source_.name());
    visit(block.first_place, block.entries.begin, starts);
  };
  for_each(read_one, 0);
}

void RowBlocks::read_ahead() const {
  const std::optional<EntryArrays> arrays = source_.entry_arrays();
  if (!arrays || blocks_.empty()) return;
  const Count origin = source_.row_starts(blocks_.front().rows).front();
  std::vector<Complex<float>> room(cached_entries);
  Meter meter(static_cast<double>(entries_));
  for (Count k = 0; k < entries_; k += cached_entries) {
    const std::span dropped(room.data(), std::min(cached_entries, entries_ - k));
    for (const Array* array : {arrays->columns, arrays->values}) {
      if (array->field() == Field::complex) {
        array->read(origin + k, dropped);
      } else {
        array->read(origin + k, parts_of(dropped).first(dropped.size()));
      }
    }
    meter.advance(std::ssize(dropped));
  }
}

template <WideScalar V>
GlobalCsr<V> RowBlocks::read_all() const {
  GlobalCsr<V> all{source_.shape().cols, large_vector<Count>(rows_ + 1), large_vector<Index>(entries_),
                   large_vector<V>(entries_)};
  Count filled = 0;
  const auto place = [&](const Task& task, Count first_place, const GlobalCsr<V>& rows) {
    Count first = 0;
    task.in_order([&] { first = std::exchange(filled, filled + rows.entries()); });
    for (Index row = 1; row <= rows.rows(); ++row) all.starts[first_place + row] = first + rows.starts[row];
    std::ranges::copy(rows.columns, all.columns.begin() + first);
    std::ranges::copy(rows.values, all.values.begin() + first);
  };
  read<V>(place, 1);
  all.columns.resize(filled);
  all.values.resize(filled);
  return all;
}

template void RowBlocks::read(const BlockVisitor<double>&, int, ColumnOrder) const;
template GlobalCsr<double> RowBlocks::read_all() const;
template void RowBlocks::read(const BlockVisitor<Complex<double>>&, int, ColumnOrder) const;
template GlobalCsr<Complex<double>> RowBlocks::read_all() const;

}  // namespace dspmv
