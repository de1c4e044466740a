#include <ranges>

#include "core/error.hpp"
#include "io/sources/layouts.hpp"

namespace dspmv {
namespace {

bool is_below(Index i, Index size) {
  return static_cast<std::uint64_t>(i) < static_cast<std::uint64_t>(size);
}

/// Checks entries, and blames the array that holds the fault.
struct EntryCheck {
  Shape shape;
  const Array& rows;
  const Array& columns;
  const Array& values;

  template <WideScalar V>
  void operator()(const Entry<V>& entry) const {
    if (!is_below(entry.row, shape.rows) || !is_below(entry.col, shape.cols) || !is_finite(entry.value)) {
      throw fault_of(entry);
    }
  }

  template <WideScalar V>
  [[nodiscard]] Error fault_of(Entry<V> entry) const {
    if (!is_below(entry.row, shape.rows)) {
      return bad_input("{}: column {} has an entry in row {}, but the matrix has {} rows (all counted from 0)",
                       rows.name(), entry.col, entry.row, shape.rows);
    }
    if (!is_below(entry.col, shape.cols)) {
      return bad_input("{}: row {} has an entry in column {}, but the matrix has {} columns (all counted from 0)",
                       columns.name(), entry.row, entry.col, shape.cols);
    }
    return not_finite(values.name(), entry);
  }
};

Error bad_pointer(const CompressedArrays& arrays, Count i, Count pointer) {
  const Count entries = arrays.indices->size();
  const bool may_have_wrapped = pointer < 0 || entries > std::numeric_limits<LocalIndex>::max();
  return bad_input("{}: element {} is {}, but {} pointers must rise from 0 to the {} entries, and never fall{}",
                   arrays.pointers->name(), i, pointer, arrays.major == Major::rows ? "row" : "column", entries,
                   may_have_wrapped ? "; they may have overflowed the type that they were saved in" : "");
}

/// Returns `pointer`, which is element `i` and follows `previous`.
inline Count checked_pointer(const CompressedArrays& arrays, Count i, Count previous, Count pointer) {
  const Count entries = arrays.indices->size();
  const Count least = i == arrays.pointers->size() - 1 ? entries : previous;
  if (least <= pointer && pointer <= (i == 0 ? 0 : entries)) return pointer;
  throw bad_pointer(arrays, i, pointer);
}

MatrixSource::Description describe(std::string name, Shape shape, std::initializer_list<SharedArray> arrays) {
  const bool is_stream = std::ranges::any_of(arrays, [](const SharedArray& a) { return a && a->is_stream(); });
  constexpr Count largest_block = Count{1} << 20U;
  const Array& indices = **arrays.begin();
  // With shorter blocks than chunks, all threads would wait for the same few chunks.
  return {std::move(name), shape,     static_cast<double>(indices.size()),
          Repeats::sum,    is_stream, std::clamp(indices.chunk(), cached_entries, largest_block)};
}

/// CSR that can be read from any row.
template <WideScalar V>
class CompressedRows final : public RowSourceOf<V> {
 public:
  CompressedRows(MatrixSource::Description description, CompressedArrays arrays)
      : RowSourceOf<V>(std::move(description)), arrays_(std::move(arrays)) {}

  [[nodiscard]] const Array* stored_values() const override { return arrays_.values.get(); }

  [[nodiscard]] std::vector<Count> row_starts(Range rows) const override {
    std::vector<Count> starts(rows.size() + 1);
    arrays_.pointers->read(rows.begin, std::span(starts));
    Count previous = 0;
    for (Index i = rows.begin; const Count start : starts) previous = checked_pointer(arrays_, i++, previous, start);
    return starts;
  }

  [[nodiscard]] std::optional<EntryArrays> entry_arrays() const override {
    return EntryArrays{arrays_.indices.get(), arrays_.values.get()};
  }

 private:
  void fill_block(Range rows, GlobalCsr<V>& block) const override {
    const Count origin = block.starts.front();
    arrays_.indices->read(origin, std::span(block.columns));
    arrays_.values->read(origin, std::span(block.values));
    if (has_valid_entries(block)) return;
    const EntryCheck check{this->shape(), *arrays_.pointers, *arrays_.indices, *arrays_.values};
    for (Index row = 0; row < block.rows(); ++row) {
      for (Count k = block.starts[row] - origin; k < block.starts[row + 1] - origin; ++k) {
        check(Entry<V>{rows.begin + row, block.columns[k], block.values[k]});
      }
    }
  }

  CompressedArrays arrays_;
};

/// Any compressed layout. A share is of whole lines, with about as many entries as any other.
template <WideScalar V>
class CompressedEntries final : public SourceOf<V> {
 public:
  CompressedEntries(MatrixSource::Description description, CompressedArrays arrays)
      : SourceOf<V>(std::move(description)), arrays_(std::move(arrays)) {}

  [[nodiscard]] const Array* stored_values() const override { return arrays_.values.get(); }

 private:
  [[nodiscard]] Tally read_share(Share share, const EntrySink<V>& sink) const override {
    const Range lines{first_line_of(share), first_line_of({share.index + 1, share.count})};
    const Array& numbers = arrays_.lines ? *arrays_.lines : *arrays_.pointers;
    const bool by_rows = arrays_.major == Major::rows;
    const EntryCheck check{this->shape(), by_rows ? numbers : *arrays_.indices, by_rows ? *arrays_.indices : numbers,
                           *arrays_.values};
    Cursor<Index> line_numbers(numbers, lines);
    Cursor<Count> pointers(*arrays_.pointers, {lines.begin, lines.end + 1});
    Count k = checked_pointer(arrays_, lines.begin, 0, pointers.next());
    const Count size = arrays_.indices->size();
    const Range entries{k, share.count == 1 ? size : std::clamp(arrays_.pointers->at<Count>(lines.end), k, size)};
    Cursor<Index> indices(*arrays_.indices, entries);
    Cursor<V> values(*arrays_.values, entries);

    EntryBatcher<V> batcher(sink);
    for (Count i = lines.begin; i < lines.end; ++i) {
      const Index line = arrays_.lines ? line_numbers.next() : i;
      const Count end = checked_pointer(arrays_, i + 1, k, pointers.next());
      // If it lies past the share's last pointer, one of those between them falls, and will be refused.
      if (end > entries.end) k = end;
      for (; k < end; ++k) {
        Entry<V> entry{line, indices.next(), values.next()};
        if (!by_rows) std::swap(entry.row, entry.col);
        check(entry);
        batcher.add(entry);
      }
    }
    if (k != entries.end) throw changed_file(this->name());
    batcher.flush();
    return {};
  }

  /// Bisection never gives a later share an earlier line, even if the pointers fall. So all of them are checked.
  [[nodiscard]] Count first_line_of(Share share) const {
    const Count lines = arrays_.pointers->size() - 1;
    if (share.index == 0) return 0;
    if (share.index == share.count) return lines;
    const Count first_entry = share.of(arrays_.indices->size()).begin;
    const auto all = std::views::iota(Count{0}, lines);
    return *std::ranges::partition_point(all, [&](Count i) { return arrays_.pointers->at<Count>(i) < first_entry; });
  }

  CompressedArrays arrays_;
};

template <WideScalar V>
class Coordinates final : public SourceOf<V> {
 public:
  Coordinates(std::string name, Shape shape, SharedArray rows, SharedArray columns, SharedArray values)
      : SourceOf<V>(describe(std::move(name), shape, {rows, columns, values})),
        rows_(std::move(rows)),
        columns_(std::move(columns)),
        values_(std::move(values)) {}

  [[nodiscard]] const Array* stored_values() const override { return values_.get(); }

 private:
  [[nodiscard]] Tally read_share(Share share, const EntrySink<V>& sink) const override {
    const Range mine = share.of(rows_->size());
    const EntryCheck check{this->shape(), *rows_, *columns_, *values_};
    Cursor<Index> rows(*rows_, mine);
    Cursor<Index> columns(*columns_, mine);
    Cursor<V> values(*values_, mine);
    EntryBatcher<V> batcher(sink);
    for (Count k = mine.begin; k < mine.end; ++k) {
      const Entry<V> entry{rows.next(), columns.next(), values.next()};
      check(entry);
      batcher.add(entry);
    }
    batcher.flush();
    return {};
  }

  SharedArray rows_;
  SharedArray columns_;
  SharedArray values_;
};

void require_one_for_each(const Array& array, const Array& indices) {
  array.require_size(indices.size(), "one for each element of " + indices.name());
}

}  // namespace

std::optional<Major> major_by_shape(Shape shape, Count pointers) {
  if (shape.rows == shape.cols) return std::nullopt;
  return pointers == shape.rows + 1 ? Major::rows : Major::columns;
}

std::unique_ptr<MatrixSource> compressed_matrix(std::string name, Shape shape, CompressedArrays arrays) {
  const bool by_rows = arrays.major == Major::rows;
  if (arrays.lines) {
    arrays.pointers->require_size(arrays.lines->size() + 1, "one more than " + arrays.lines->name());
  } else {
    arrays.pointers->require_size((by_rows ? shape.rows : shape.cols) + 1,
                                  by_rows ? "one more than there are rows" : "one more than there are columns");
  }
  require_one_for_each(*arrays.values, *arrays.indices);
  MatrixSource::Description description =
      describe(std::move(name), shape, {arrays.indices, arrays.pointers, arrays.values, arrays.lines});
  const Field field = arrays.values->field();
  if (by_rows && !arrays.lines && !description.is_stream) {
    return make_source<CompressedRows>(field, std::move(description), std::move(arrays));
  }
  return make_source<CompressedEntries>(field, std::move(description), std::move(arrays));
}

std::unique_ptr<MatrixSource> coordinate_matrix(std::string name, Shape shape, SharedArray rows, SharedArray columns,
                                                SharedArray values) {
  if (!columns) columns = constant_array(name, rows->size(), 0.0);
  require_one_for_each(*columns, *rows);
  require_one_for_each(*values, *rows);
  const Field field = values->field();
  return make_source<Coordinates>(field, std::move(name), shape, std::move(rows), std::move(columns),
                                  std::move(values));
}

}  // namespace dspmv
