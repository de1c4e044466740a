#include "io/sources/scan.hpp"

#include <map>
#include <mutex>

#include "core/numbering.hpp"
#include "io/sources/entry_scanner.hpp"

namespace dspmv {
namespace {

template <WideScalar V>
class HeldRows final : public RowSourceOf<V> {
 public:
  explicit HeldRows(const MatrixSource& source)
      : RowSourceOf<V>({source.name(), source.shape(), source.description().entries}) {
    std::mutex mutex;
    const auto keep = [&](const Task& /*task*/, Index first_row, GlobalCsr<V>& rows) {
      const std::scoped_lock lock(mutex);
      blocks_.emplace(first_row, std::exchange(rows, {}));
    };
    scan_blocks<V>(source, RowSelection::all(source.shape().rows), keep, 0, std::numeric_limits<Count>::max());
  }

  [[nodiscard]] std::vector<Count> row_starts(Range rows) const override {
    std::vector<Count> starts{0};
    for_each_part(rows, [&](const GlobalCsr<V>& block, Range part) {
      const Count shift = starts.back() - block.starts[part.begin];
      for (Index row = part.begin; row < part.end; ++row) starts.push_back(block.starts[row + 1] + shift);
    });
    return starts;
  }

 private:
  void fill_block(Range rows, GlobalCsr<V>& to) const override {
    Count filled = 0;
    for_each_part(rows, [&](const GlobalCsr<V>& block, Range part) {
      const Range entries = block.entries_of(part);
      std::copy_n(block.columns.begin() + entries.begin, entries.size(), to.columns.begin() + filled);
      std::copy_n(block.values.begin() + entries.begin, entries.size(), to.values.begin() + filled);
      filled += entries.size();
    });
  }

  void for_each_part(Range rows, const std::function<void(const GlobalCsr<V>&, Range)>& visit) const {
    while (rows.size() > 0) {
      const auto& [first_row, block] = *std::prev(blocks_.upper_bound(rows.begin));
      const Range part{rows.begin - first_row, std::min(rows.end - first_row, block.rows())};
      visit(block, part);
      rows.begin += part.size();
    }
  }

  std::map<Index, GlobalCsr<V>> blocks_;  ///< By their first rows.
};

}  // namespace

template <WideScalar V>
void scan_blocks(const MatrixSource& source, const RowSelection& selection, const BlockVisitor<V>& visit, int stages,
                 Count held_entries, ColumnOrder order) {
  if (const RowSource* by_rows = source.by_rows()) {
    RowBlocks(*by_rows, selection.ranges(), held_entries).read<V>(visit, stages, order);
  } else {
    scan_entries<V>(source, selection, visit, stages, held_entries);
  }
}

template <WideScalar V>
void scan_unsorted(const MatrixSource& source, const BlockVisitor<V>& visit, int stages) {
  scan_blocks<V>(source, RowSelection::all(source.shape().rows), visit, stages, default_held_entries, ColumnOrder::any);
}

template <WideScalar V>
void scan_rows(const MatrixSource& source, const RowSelection& selection, const ScanVisitor<V>& visit,
               Count held_entries) {
  const auto visit_in_order = [&](const Task& task, Count first_place, const GlobalCsr<V>& rows) {
    task.in_order([&] { visit(first_place, rows); });
  };
  scan_blocks<V>(source, selection, visit_in_order, 1, held_entries);
}

template <WideScalar V>
std::unique_ptr<MatrixSource> with_row_access(std::unique_ptr<MatrixSource> source) {
  if (source->by_rows() != nullptr) return source;
  return make_source<HeldRows>(is_complex<V> ? source->field() : Field::real, *source);
}

RowSelection columns_used(const MatrixSource& source, const RowSelection& selection) {
  std::vector<Index> uses;
  std::size_t distinct = 0;
  with_wide_scalar(source.field(), [&]<WideScalar V> {
    scan_rows<V>(source, selection, [&](Count /*first*/, const GlobalCsr<V>& rows) {
      uses.insert(uses.end(), rows.columns.begin(), rows.columns.end());
      if (uses.size() <= 2 * distinct) return;
      uses = Numbering(uses).members();
      distinct = uses.size();
    });
  });
  return RowSelection::of(Numbering(uses).members());
}

DSPMV_INSTANTIATE_WIDE(scan_blocks);
DSPMV_INSTANTIATE_WIDE(scan_unsorted);
DSPMV_INSTANTIATE_WIDE(scan_rows);
DSPMV_INSTANTIATE_WIDE(with_row_access);

}  // namespace dspmv
