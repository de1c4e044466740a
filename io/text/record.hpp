#pragma once

#include <cmath>
#include <string_view>

#include "core/text.hpp"
#include "io/sources/source.hpp"
#include "io/text/lines.hpp"
#include "io/text/whole_number.hpp"

namespace dspmv {

/// One line of numbers, in any spelling that we accept. Its faults are reported with its number.
class Record {
 public:
  /// `form` shows what the line should hold, as "ROW COLUMN VALUE".
  Record(const LineReader& lines, std::string_view line, std::string_view form)
      : lines_(lines), line_(line), form_(form), words_(line) {}

  /// Counted from 0, where the file counts from 1. `tally` learns how it was spelled.
  Index index(std::string_view what, Index size, Tally& tally) {
    const std::string_view word = words_.next();
    const std::optional<WholeNumber> number = WholeNumber::in(word);
    if (!number) throw malformed();
    const auto [index, spelling] = *number;
    if (spelling == WholeNumber::Spelling::rounded) {
      throw lines_.error(fmt::format("{} {} may have been rounded; save indices as integers", what, excerpt(word)));
    }
    if (index < 1 || index > size) {
      throw lines_.error(fmt::format("{} {} is not between 1 and {}{}", what, index, size,
                                     index == 0 ? "; Matrix Market counts from 1" : ""));
    }
    if (spelling == WholeNumber::Spelling::full) {
      tally.largest_full_index = std::max(tally.largest_full_index, index);
    } else {
      tally = tally + Tally{.largest_abbreviation = {index < size ? index + 1 : index - 1, lines_.line_offset()}};
    }
    return index - 1;
  }

  /// A complex one is two words.
  template <WideScalar V>
  V value() {
    V value{};
    for (double& part : parts_of(std::span(&value, 1))) part = real_number();
    return value;
  }

  void end() {
    if (!ends_line(words_.next())) throw malformed();
  }

  /// A comment may follow the numbers.
  static bool ends_line(std::string_view word) { return word.empty() || word.starts_with('%'); }

 private:
  double real_number() {
    const std::string_view word = words_.next();
    const std::optional<double> number = parse_real(word);
    if (!number) throw malformed();
    if (!std::isfinite(*number)) throw lines_.error(fmt::format("the value {} is not finite in f64", excerpt(word)));
    return *number;
  }

  [[nodiscard]] Error malformed() const {
    std::string_view advice;
    if (line_.find(',') != std::string_view::npos) advice = "; use a decimal point, and blanks between numbers";
    if (line_.find("j)") != std::string_view::npos) advice = "; save a complex vector with numpy.save";
    if (line_.find('\r') < line_.size() - 1) advice = "; lines must end in LF or CRLF";
    return lines_.error(fmt::format("expected '{}', but found {}{}", form_, excerpt(line_), advice));
  }

  const LineReader& lines_;
  std::string_view line_;
  std::string_view form_;
  Words words_;
};

}  // namespace dspmv
