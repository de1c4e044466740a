#pragma once

#include <cmath>
#include <string_view>

#include "core/text.hpp"
#include "io/text/lines.hpp"

namespace dspmv {

/// One line of numbers, in any spelling that we accept. Its faults are reported with its number.
class Record {
 public:
  /// `form` shows what the line should hold, as "ROW COLUMN VALUE".
  Record(const LineReader& lines, std::string_view line, std::string_view form)
      : lines_(lines), line_(line), form_(form), words_(line) {}

  /// Counted from 0, where the file counts from 1.
  Index index(std::string_view what, Index size) {
    const std::string_view word = words_.next();
    const std::optional<Index> index = whole_number(word);
    if (!index) throw malformed();
    if (!spells_its_units(word)) {
      throw lines_.error(fmt::format("{} {} may have been rounded; save indices as integers", what, excerpt(word)));
    }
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
    if (!ends_line(words_.next())) throw malformed();
  }

  /// A comment may follow the numbers.
  static bool ends_line(std::string_view word) { return word.empty() || word.starts_with('%'); }

 private:
  /// numpy.savetxt and MATLAB's save write indices as reals.
  static std::optional<Index> whole_number(std::string_view word) {
    if (const std::optional<Index> integer = parse_integer(word)) return integer;
    const double real = parse_real(word).value_or(NAN);
    return real == std::trunc(real) && std::abs(real) < 0x1p53 ? std::optional(static_cast<Index>(real)) : std::nullopt;
  }

  /// False for 1.23457e+06, which is what %g makes of ten different indices.
  static bool spells_its_units(std::string_view word) {
    const std::size_t mark = word.find_first_of("eEdD");
    if (mark == std::string_view::npos) return true;
    const std::size_t point = word.find('.');
    const auto places = static_cast<Index>(point < mark ? mark - point - 1 : 0);
    return parse_integer(word.substr(mark + 1)).value_or(places + 1) <= places;
  }

  [[nodiscard]] Error malformed() const {
    std::string_view advice;
    if (line_.find(',') != std::string_view::npos) advice = "; use a decimal point, and blanks between numbers";
    if (line_.find('\r') < line_.size() - 1) advice = "; lines must end in LF or CRLF";
    return lines_.error(fmt::format("expected '{}', but found {}{}", form_, excerpt(line_), advice));
  }

  const LineReader& lines_;
  std::string_view line_;
  std::string_view form_;
  Words words_;
};

}  // namespace dspmv
