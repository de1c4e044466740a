#include "io/text/matrix_market_header.hpp"

#include <fmt/ranges.h>

#include "core/text.hpp"
#include "io/sources/layouts.hpp"
#include "io/text/ending.hpp"
#include "io/text/lines.hpp"
#include "io/text/matrix_market.hpp"
#include "io/text/whole_number.hpp"

namespace dspmv::matrix_market {
namespace {

/// The words after the banner's first, if that is what it should be.
std::optional<Words> banner_words(std::string_view line) {
  Words words(line);
  const std::string first = lower_case(words.next());
  if (first != "%%matrixmarket" && first != "%matrixmarket") return std::nullopt;
  return words;
}

std::string one_of(const LineReader& lines, Words& words, std::initializer_list<std::string_view> choices) {
  std::string word = lower_case(words.next());
  if (std::ranges::find(choices, word) != choices.end()) return word;
  throw lines.error(fmt::format("the banner has {} where it needs '{}'", word.empty() ? "nothing" : excerpt(word),
                                fmt::join(choices.begin(), choices.end(), "' or '")));
}

void read_banner(LineReader& lines, Header& header) {
  Words words = banner_words(lines.next_record("").value_or("")).value_or(Words(""));
  header.is_vector = one_of(lines, words, {"matrix", "vector"}) == "vector";
  header.is_array = one_of(lines, words, {"coordinate", "array"}) == "array";
  const std::string field =
      one_of(lines, words, {"real", "double", "float", "complex", "integer", "unsigned-integer", "pattern"});
  header.is_pattern = field == "pattern";
  if (field == "complex") header.field = Field::complex;
  const std::string symmetry = one_of(lines, words, {"general", "symmetric", "skew-symmetric", "hermitian"});
  if (symmetry == "symmetric") header.symmetry = Symmetry::symmetric;
  if (symmetry == "skew-symmetric") header.symmetry = Symmetry::skew;
  if (symmetry == "hermitian") header.symmetry = Symmetry::hermitian;
  if (const std::string_view extra = words.next(); !extra.empty()) {
    throw lines.error(
        fmt::format("the banner is followed by {}, where its line should end with LF or CRLF", excerpt(extra)));
  }
  if (header.is_array && header.is_pattern) throw lines.error("an 'array' holds values, so it cannot be a 'pattern'");
}

/// A symmetric array holds its lower triangle, and a skew one leaves out the diagonal too.
Count values_in_array(const std::string& name, const Header& header) {
  const Count all = dense_size(name, header.shape);
  if (header.symmetry == Symmetry::general) return all;
  return (all + (header.symmetry == Symmetry::skew ? -header.shape.rows : header.shape.rows)) / 2;
}

/// The largest size that may have been rounded for all that its own line shows, or 0.
Index largest_unproven(std::span<const WholeNumber, 3> line) {
  Index certificate = 0;
  for (const WholeNumber size : line) {
    if (size.spelling == WholeNumber::Spelling::full) certificate = std::max(certificate, size.value);
  }
  const Index largest = std::max(line[0].value, line[1].value);
  return has_digits_for(certificate, largest) ? 0 : largest;
}

/// Returns the line after them.
std::string_view read_comments(LineReader& lines, Remarks& remarks) {
  while (const std::optional<std::string_view> line = lines.next_record("")) {
    if (!Words(*line).next().starts_with('%')) return *line;
    if (line->starts_with(unconverged_comment)) remarks.is_unconverged = true;
    if (line->starts_with(gene_columns_comment)) remarks.genes = Genes::columns;
    if (line->starts_with(gene_rows_comment) || line->starts_with("%metadata_json")) remarks.genes = Genes::rows;
  }
  throw lines.error("the file ends before its size line; it may have been cut short");
}

void read_sizes(LineReader& lines, Header& header) {
  const std::string_view line = read_comments(lines, header.remarks);
  Words words(line);
  const auto size = [&] { return WholeNumber::in(words.next()).value_or(WholeNumber{-1}); };
  const std::array sizes{size(), header.is_vector ? WholeNumber{1} : size(), header.is_array ? WholeNumber{} : size()};
  header.shape = {sizes[0].value, sizes[1].value};
  header.records = sizes[2].value;
  if (std::min({header.shape.rows, header.shape.cols, header.records}) < 0 || !words.next().empty()) {
    throw lines.error(fmt::format("expected the sizes '{}{}', but found {}",
                                  header.is_vector ? "LENGTH" : "ROWS COLUMNS", header.is_array ? "" : " ENTRIES",
                                  excerpt(line)));
  }
  // The records are counted, which proves their number, and the shape of an array.
  if (!header.is_array) {
    if (sizes[0].spelling == WholeNumber::Spelling::rounded || sizes[1].spelling == WholeNumber::Spelling::rounded) {
      throw lines.error(fmt::format("the sizes {} may have been rounded; save them as integers", excerpt(line)));
    }
    header.abbreviated_size = {largest_unproven(sizes), lines.line_offset()};
  }
  if (header.symmetry != Symmetry::general && header.shape.rows != header.shape.cols) {
    throw lines.error(fmt::format("a matrix of {} x {} cannot have the symmetry that its banner gives it",
                                  header.shape.rows, header.shape.cols));
  }
}

Header read_header(const Bytes& text) {
  LineReader lines(text, {0, text.size()});
  Header header;
  read_banner(lines, header);
  read_sizes(lines, header);
  header.shape = checked_shape(text.name(), header.shape.rows, header.shape.cols);
  if (header.is_array) header.records = values_in_array(text.name(), header);
  header.body = {lines.offset(), text.size()};

  const Count shortest_record = std::ssize(std::string_view(header.is_array || header.is_vector ? "1\n" : "1 1\n"));
  if (header.records > ceil_div(header.body.size(), shortest_record)) {
    throw lines.error(fmt::format("{} entries are promised, but too few bytes follow; the file may have been cut short",
                                  header.records));
  }
  return header;
}

}  // namespace

bool has_banner(std::string_view head) {
  head = without_byte_order_mark(head);
  head.remove_prefix(std::min(head.size(), head.find_first_not_of(" \t\r\n")));
  return banner_words(head.substr(0, head.find('\n'))).has_value();
}

void Header::require_records(const std::string& name, Count found) const {
  if (found == records) return;
  throw bad_input("{}: the size line promises {}, but the file has {}; {}", name, count_entries(records),
                  with_commas(found), found < records ? "it may have been cut short" : "correct the size line");
}

Field field_of(const InputFile& file) {
  return read_header(*file.open()).field;
}

std::unique_ptr<MatrixSource> open_matrix(const Comm& comm, const InputFile& file, Role role) {
  const SharedBytes text = collectively(comm, [&] { return file.open(); });
  const Header header = collectively(comm, [&] { return read_header(*text); });
  on_root(comm, [&] { require_whole_last_number(*text); });
  auto source = mirrored(header.is_array ? array_source(comm, text, header, role) : coordinate_source(text, header),
                         header.symmetry, "the banner");
  source->remarks = header.remarks;
  if (source->remarks.genes == Genes::unknown && file.has_gene_lists) source->remarks.genes = Genes::rows;
  return source;
}

}  // namespace dspmv::matrix_market
