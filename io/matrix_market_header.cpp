#include "io/matrix_market_header.hpp"

#include <cctype>

#include "core/text.hpp"
#include "io/matrix_market.hpp"

namespace dspmv::matrix_market {
namespace {

std::string lower_case(std::string_view word) {
  std::string lower(word);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

/// The words after the banner's first, if that is what it should be.
std::optional<Words> banner_words(std::string_view line) {
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  if (line.starts_with(byte_order_mark)) line.remove_prefix(byte_order_mark.size());
  Words words(line);
  const std::string first = lower_case(words.next());
  if (first != "%%matrixmarket" && first != "%matrixmarket") return std::nullopt;
  return words;
}

std::string one_of(const LineReader& lines, Words& words, std::initializer_list<std::string_view> choices) {
  std::string word = lower_case(words.next());
  if (word == "complex") throw lines.error("the values are complex, and dspmv computes with real numbers only");
  if (std::ranges::find(choices, word) != choices.end()) return word;
  std::string expected;
  for (const std::string_view choice : choices) {
    expected += fmt::format("{}'{}'", expected.empty() ? "" : " or ", choice);
  }
  throw lines.error(
      fmt::format("the banner has {} where it needs {}", word.empty() ? "nothing" : excerpt(word), expected));
}

void read_banner(LineReader& lines, Header& header) {
  Words words = banner_words(lines.next().value_or("")).value_or(Words(""));
  one_of(lines, words, {"matrix"});
  header.is_array = one_of(lines, words, {"coordinate", "array"}) == "array";
  header.is_pattern = one_of(lines, words, {"real", "double", "integer", "unsigned-integer", "pattern"}) == "pattern";
  const std::string symmetry = one_of(lines, words, {"general", "symmetric", "skew-symmetric", "hermitian"});
  if (symmetry != "general") header.symmetry = symmetry == "skew-symmetric" ? Symmetry::skew : Symmetry::symmetric;
  if (const std::string_view extra = words.next(); !extra.empty()) {
    throw lines.error(
        fmt::format("the banner is followed by {}, where its line should end with LF or CRLF", excerpt(extra)));
  }
}

void read_sizes(LineReader& lines, Header& header) {
  const std::optional<std::string_view> line = next_record(lines);
  if (!line) throw lines.error("the file ends before its size line; it may have been cut short");
  Words words(*line);
  const auto size = [&] { return parse_integer(words.next()).value_or(-1); };
  header.shape = {size(), size()};
  header.records = header.is_array ? 0 : size();
  if (std::min({header.shape.rows, header.shape.cols, header.records}) < 0 || !words.next().empty()) {
    throw lines.error(fmt::format("expected the sizes '{}', but found {}",
                                  header.is_array ? "ROWS COLUMNS" : "ROWS COLUMNS ENTRIES", excerpt(*line)));
  }
  if (header.symmetry != Symmetry::general && header.shape.rows != header.shape.cols) {
    throw lines.error(fmt::format("a matrix of {} x {} cannot have the symmetry that its banner gives it",
                                  header.shape.rows, header.shape.cols));
  }
}

}  // namespace

bool has_banner(std::string_view head) {
  return banner_words(head.substr(0, head.find('\n'))).has_value();
}

std::optional<std::string_view> next_record(LineReader& lines) {
  while (const std::optional<std::string_view> line = lines.next()) {
    const std::size_t first = line->find_first_not_of(" \t\r");
    if (first != std::string_view::npos && (*line)[first] != '%') return line;
  }
  return std::nullopt;
}

Header read_header(const InputFile& file) {
  LineReader lines(file.path, {0, file.size});
  Header header;
  read_banner(lines, header);
  read_sizes(lines, header);
  header.body = {lines.offset(), file.size};

  constexpr Count shortest_record = std::string_view("1 1\n").size();
  if (header.records > ceil_div(header.body.size(), shortest_record)) {
    throw lines.error(fmt::format("{} entries are promised, but only {} bytes follow; the file may have been cut short",
                                  header.records, header.body.size()));
  }
  return header;
}

}  // namespace dspmv::matrix_market
