#include "io/matrix_market.hpp"

#include <cmath>
#include <iterator>

#include <fmt/format.h>

#include "core/text.hpp"
#include "io/matrix_market_header.hpp"
#include "io/mpi_file.hpp"

namespace dspmv::matrix_market {
namespace {

/// One line of data, whose faults are reported with its number.
class Record {
 public:
  Record(const LineReader& lines, std::string_view line, std::string_view form)
      : lines_(lines), line_(line), form_(form), words_(line) {}

  /// Counted from 0, where the file counts from 1.
  Index index(std::string_view what, Index size) {
    const std::optional<Index> index = parse_integer(words_.next());
    if (!index) throw malformed();
    if (*index < 1 || *index > size) {
      throw lines_.error(fmt::format("{} {} is not between 1 and {}{}", what, *index, size,
                                     *index == 0 ? "; Matrix Market counts from 1" : ""));
    }
    return *index - 1;
  }

  double value() {
    const std::string_view word = words_.next();
    const std::optional<double> value = parse_real(word);
    if (!value) throw malformed();
    if (!std::isfinite(*value)) throw lines_.error(fmt::format("the value {} is not finite in f64", excerpt(word)));
    return *value;
  }

  void end() {
    if (!words_.next().empty()) throw malformed();
  }

 private:
  [[nodiscard]] Error malformed() const {
    const bool has_comma = line_.find(',') != std::string_view::npos;
    return lines_.error(fmt::format("expected '{}', but found {}{}", form_, excerpt(line_),
                                    has_comma ? "; use a decimal point, and blanks between numbers" : ""));
  }

  const LineReader& lines_;
  std::string_view line_;
  std::string_view form_;
  Words words_;
};

void require_count(const std::string& path, Count promised, Count found) {
  if (found == promised) return;
  throw bad_input("{}: the size line promises {} entries, but the file has {}; {}", path, promised, found,
                  found < promised ? "it may have been cut short" : "correct the size line");
}

class CoordinateSource final : public MatrixSource {
 public:
  CoordinateSource(const std::string& path, const Header& header)
      : MatrixSource(
            {path, header.shape, static_cast<double>(header.records) * (header.symmetry == Symmetry::general ? 1 : 2)}),
        header_(header) {}

  [[nodiscard]] Tally read_entries(Share share, const EntrySink& sink) const override {
    LineReader lines(name(), header_.bytes_of(share));
    EntryBatcher batcher(sink);
    Tally tally;
    while (const std::optional<std::string_view> line = next_record(lines)) {
      Record record(lines, *line, header_.is_pattern ? "ROW COLUMN" : "ROW COLUMN VALUE");
      const Entry entry{record.index("row", shape().rows), record.index("column", shape().cols),
                        header_.is_pattern ? 1 : record.value()};
      record.end();
      ++tally.records;
      batcher.add(entry);
      if (header_.symmetry == Symmetry::general || entry.row == entry.col) continue;
      ++(entry.row > entry.col ? tally.below_diagonal : tally.above_diagonal);
      batcher.add({entry.col, entry.row, header_.symmetry == Symmetry::skew ? -entry.value : entry.value});
    }
    batcher.flush();
    return tally;
  }

  void check(const Tally& whole) const override {
    require_count(name(), header_.records, whole.records);
    // Mirroring a matrix that is stored whole would silently double it.
    if (whole.below_diagonal > 0 && whole.above_diagonal > 0) {
      throw bad_input(
          "{}: the banner says that one triangle is stored, but {} entries lie below the diagonal and {} above it; "
          "if the whole matrix is there, change the banner to 'general'",
          name(), whole.below_diagonal, whole.above_diagonal);
    }
  }

 private:
  Header header_;
};

}  // namespace

std::unique_ptr<MatrixSource> open_matrix(const Comm& comm, const InputFile& file) {
  return collectively(comm, [&] {
    const Header header = read_header(file);
    if (header.is_array) {
      throw bad_input("{}: a dense array serves only as a vector; a matrix must be in 'coordinate' form", file.path);
    }
    return std::make_unique<CoordinateSource>(file.path, header);
  });
}

std::vector<double> read_vector(const Comm& comm, const InputFile& file) {
  std::vector<double> stretch;
  const Count length = collectively(comm, [&] {
    const Header header = read_header(file);
    const auto [rows, cols] = header.shape;
    if (!header.is_array || header.is_pattern || (rows != 1 && cols != 1)) {
      throw bad_input("{}: a vector must be an 'array' with one column, but this is {} of {} x {}", file.path,
                      header.is_array ? "an array" : "a 'coordinate' matrix", rows, cols);
    }
    LineReader lines(file.path, header.bytes_of(comm.share()));
    while (const std::optional<std::string_view> line = next_record(lines)) {
      Record record(lines, *line, "VALUE");
      stretch.push_back(record.value());
      record.end();
    }
    return rows * cols;
  });
  const Count found = comm.sum(std::ssize(stretch));
  collectively(comm, [&] { require_count(file.path, length, found); });
  return stretch;
}

template <Scalar T>
void write_vector(const Comm& comm, const std::string& path, std::span<const T> stretch) {
  const Count length = comm.sum(std::ssize(stretch));
  const std::string text = collectively(comm, [&] {
    std::string lines = comm.is_root() ? fmt::format("%%MatrixMarket matrix array real general\n{} 1\n", length) : "";
    // As a double, since that is how every reader will take the digits.
    for (const T value : stretch) fmt::format_to(std::back_inserter(lines), "{}\n", double{value});
    return lines;
  });
  write_in_rank_order(comm, path, std::as_bytes(std::span(text)));
}

template void write_vector(const Comm&, const std::string&, std::span<const float>);
template void write_vector(const Comm&, const std::string&, std::span<const double>);

}  // namespace dspmv::matrix_market
