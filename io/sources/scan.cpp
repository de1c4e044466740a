#include "io/sources/scan.hpp"

#include <map>
#include <mutex>

#include "core/numbering.hpp"
#include "io/sources/entry_scanner.hpp"

namespace dspmv {
namespace {

class HeldRows final : public RowSource {
 public:
  explicit HeldRows(const MatrixSource& source)
      : RowSource({source.name(), source.shape(), source.description().entries}) {
    std::mutex mutex;
    const auto keep = [&](const Task& /*task*/, Index first_row, GlobalCsr& rows) {
      const std::scoped_lock lock(mutex);
      blocks_.emplace(first_row, std::exchange(rows, {}));
    };
    scan_blocks(source, RowSelection::all(shape().rows), keep, 0, std::numeric_limits<Count>::max());
  }

  [[nodiscard]] std::vector<Count> row_starts(Range rows) const override {
    std::vector<Count> starts{0};
    for_each_part(rows, [&](const GlobalCsr& block, Range part) {
      const Count shift = starts.back() - block.starts[part.begin];
      for (Index row = part.begin; row < part.end; ++row) starts.push_back(block.starts[row + 1] + shift);
    });
    return starts;
  }

 private:
  void read_stored(Range rows, GlobalCsr& to) const override {
    Count filled = 0;
    for_each_part(rows, [&](const GlobalCsr& block, Range part) {
      const Range entries = block.entries_of(part);
      std::copy_n(block.columns.begin() + entries.begin, entries.size(), to.columns.begin() + filled);
      std::copy_n(block.values.begin() + entries.begin, entries.size(), to.values.begin() + filled);
      filled += entries.size();
    });
  }

  void for_each_part(Range rows, const std::function<void(const GlobalCsr&, Range)>& visit) const {
    while (rows.size() > 0) {
      const auto& [first_row, block] = *std::prev(blocks_.upper_bound(rows.begin));
      const Range part{rows.begin - first_row, std::min(rows.end - first_row, block.rows())};
      visit(block, part);
      rows.begin += part.size();
    }
  }

  std::map<Index, GlobalCsr> blocks_;  ///< By their first rows.
};

}  // namespace

void scan_blocks(const MatrixSource& source, const RowSelection& selection, const BlockVisitor& visit, int stages,
                 Count held_entries, ColumnOrder order) {
  if (const RowSource* by_rows = source.by_rows()) {
    RowBlocks(*by_rows, selection.ranges(), held_entries).read(visit, stages, order);
  } else {
    scan_entries(source, selection, visit, stages, held_entries);
  }
}

void scan_unsorted(const MatrixSource& source, const BlockVisitor& visit, int stages) {
  scan_blocks(source, RowSelection::all(source.shape().rows), visit, stages, default_held_entries, ColumnOrder::any);
}

void scan_rows(const MatrixSource& source, const RowSelection& selection, const ScanVisitor& visit,
               Count held_entries) {
  const auto visit_in_order = [&](const Task& task, Count first_place, const GlobalCsr& rows) {
    task.in_order([&] { visit(first_place, rows); });
  };
  scan_blocks(source, selection, visit_in_order, 1, held_entries);
}

std::unique_ptr<MatrixSource> with_row_access(std::unique_ptr<MatrixSource> source) {
  if (source->by_rows() != nullptr) return source;
  return std::make_unique<HeldRows>(*source);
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
