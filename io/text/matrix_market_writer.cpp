#include "io/text/matrix_market_writer.hpp"

#include <charconv>

#include <fmt/format.h>

#include "core/meter.hpp"
#include "core/threads.hpp"
#include "io/mpi_file.hpp"
#include "io/text/matrix_market.hpp"

namespace dspmv::matrix_market {
namespace {

constexpr Count widest_value = 24;  // as in -1.2345678901234567e-308

/// The banner and the comments.
std::string preamble(std::string_view format, Field field, Remarks remarks) {
  std::string text = fmt::format("%%MatrixMarket matrix {} {} general\n", format, name_of(field));
  if (remarks.is_unconverged) text += fmt::format("{}\n", unconverged_comment);
  if (remarks.genes != Genes::unknown) {
    text += fmt::format("{}\n", remarks.genes == Genes::rows ? gene_rows_comment : gene_columns_comment);
  }
  return text;
}

/// The least widths of a line's fields.
struct Widths {
  Count row = 0;
  Count column = 0;
  Count part = 0;  ///< Of a real value, or of each part of a complex one.
};

/// Right-aligned, in the fewest digits that read back the same. Returns the end.
template <typename Number>
char* put(char* at, Number number, Count width, char separator) {
  char* end = std::to_chars(at, at + widest_value, number).ptr;
  if (const Count blanks = width - (end - at); blanks > 0) {
    std::shift_right(at, end += blanks, blanks);
    std::fill_n(at, blanks, ' ');
  }
  *end = separator;
  return end + 1;
}

/// Gives `use` the lines of so many `items` in their order, a megabyte or two at a time. `spell_part(range, at)` writes
/// some of them, and returns where they end.
void spell_lines(Count items, const auto& spell_part, const std::function<void(std::span<const std::byte>)>& use) {
  constexpr Count longest_line = 4 * (widest_value + 1);
  constexpr Count lines = Count{1} << 15U;
  PerThread<UninitializedVector<char>> room;
  Meter meter(static_cast<double>(items));
  const auto spell_one = [&](const Task& task) {
    const Range part{task.index * lines, std::min(items, (task.index + 1) * lines)};
    UninitializedVector<char>& text = room.mine();
    text.resize(part.size() * longest_line);
    char* end = spell_part(part, text.data());
    task.in_order([&] { use(std::as_bytes(std::span(text.data(), end))); });
    meter.advance(part.size());
  };
  parallel_for(ceil_div(items, lines), spell_one, 1);
}

template <WideScalar V>
void spell(const GlobalCsr<V>& rows, Index first_row, Widths widths, const auto& use) {
  const auto spell_part = [&](Range entries, char* at) {
    Index row = std::ranges::upper_bound(rows.starts, entries.begin) - rows.starts.begin() - 1;
    for (Count k = entries.begin; k < entries.end; ++k) {
      while (rows.starts[row + 1] <= k) ++row;
      at = put(at, first_row + row + 1, widths.row, ' ');
      at = put(at, rows.columns[k] + 1, widths.column, ' ');
      at = put(at, real_part(rows.values[k]), widths.part, is_complex<V> ? ' ' : '\n');
      if (is_complex<V>) at = put(at, imaginary_part(rows.values[k]), widths.part, '\n');
    }
    return at;
  };
  spell_lines(rows.entries(), spell_part, use);
}

/// A rank must know where its lines begin. If the rows are yet to be computed, that takes lines of one length.
template <WideScalar V>
class CoordinateWriter final : public RowWriter<V> {
 public:
  CoordinateWriter(const Comm& comm, const std::string& path, const RowShare<V>& share, Remarks remarks)
      : comm_(comm), file_(comm, path), row_(share.first_row) {
    const std::string header = fmt::format("{}{} {} {}\n", preamble("coordinate", scalar_field<V>, remarks),
                                           share.shape.rows, share.shape.cols, share.entries);
    on_root(comm, [&] { file_.write(0, std::as_bytes(std::span(header))); });
    if (share.rows == nullptr) {
      widths_ = {std::ssize(std::to_string(share.shape.rows)), std::ssize(std::to_string(share.shape.cols)),
                 widest_value};
      offset_ = share.first_entry * (widths_.row + widths_.column + 2 + ((widths_.part + 1) * parts_in<V>));
    } else {
      Count mine = 0;
      const bool is_last = comm.rank() + 1 == comm.size();
      if (!is_last) spell(*share.rows, row_, widths_, [&](auto text) { mine += std::ssize(text); });
      offset_ = comm.sum_below(mine);
    }
    offset_ += std::ssize(header);
  }

  void append(const GlobalCsr<V>& rows) override {
    spell(rows, row_, widths_, [&](std::span<const std::byte> text) {
      file_.write(offset_, text);
      offset_ += std::ssize(text);
    });
    row_ += rows.rows();
  }

  void close() override {
    collectively(comm_, [&] { file_.close(); });
  }

 private:
  Comm comm_;
  MpiFile file_;
  Widths widths_;
  Index row_;
  Count offset_ = 0;
};

}  // namespace

template <WideScalar V>
std::unique_ptr<RowWriter<V>> create_matrix(const Comm& comm, const std::string& path, const RowShare<V>& share,
                                            Remarks remarks) {
  return std::make_unique<CoordinateWriter<V>>(comm, path, share, remarks);
}

template <Scalar T>
void write_array(const Comm& comm, const std::string& path, const ArrayStretch<T>& array, Remarks remarks) {
  const std::string header =
      fmt::format("{}{} {}\n", preamble("array", scalar_field<T>, remarks), comm.sum(array.rows()), array.cols());
  MpiFile file(comm, path);
  on_root(comm, [&] { file.write(0, std::as_bytes(std::span(header))); });
  Count column_offset = std::ssize(header);
  for (const std::span<const T> stretch : array.columns) {
    const std::vector<std::byte> column = collectively(comm, [&] {
      const auto spell_part = [&](Range part, char* at) {
        // As doubles, since that is how every reader will take the digits.
        for (const Wide<T> value : stretch.subspan(part.begin, part.size())) {
          at = is_complex<T> ? fmt::format_to(at, "{} {}\n", real_part(value), imaginary_part(value))
                             : fmt::format_to(at, "{}\n", real_part(value));
        }
        return at;
      };
      std::vector<std::byte> lines;
      spell_lines(std::ssize(stretch), spell_part,
                  [&](auto text) { lines.insert(lines.end(), text.begin(), text.end()); });
      return lines;
    });
    const Count offset = column_offset + comm.sum_below(std::ssize(column));
    collectively(comm, [&] { file.write(offset, column); });
    column_offset += comm.sum(std::ssize(column));
  }
  collectively(comm, [&] { file.close(); });
}

DSPMV_INSTANTIATE_WIDE(create_matrix);
DSPMV_INSTANTIATE(write_array);

}  // namespace dspmv::matrix_market
