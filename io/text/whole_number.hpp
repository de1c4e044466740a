#pragma once

// Indices and sizes that were written as reals, as numpy.savetxt, MATLAB and R write them.

#include <cmath>
#include <optional>
#include <string_view>

#include "core/text.hpp"

namespace dspmv {

struct WholeNumber {
  enum class Spelling : std::uint8_t {
    full,         ///< Down to its units, as 1234567 and 1.234567e+06 are.
    abbreviated,  ///< As R writes 1e+05 and 1.2e+07, because that is shorter. C's %g may have rounded to the same.
    rounded,      ///< As 1.23457e+06 and 1.2e+05, which only a writer of a fixed count of digits makes.
  };

  Index value = 0;
  Spelling spelling = Spelling::full;

  static std::optional<WholeNumber> in(std::string_view word) {
    if (const std::optional<Index> integer = parse_integer(word)) return WholeNumber{*integer};
    const double real = parse_real(word).value_or(NAN);
    if (real != std::trunc(real) || std::abs(real) >= 0x1p53) return std::nullopt;
    const auto value = static_cast<Index>(real);
    const std::size_t mark = word.find_first_of("eEdD");
    if (mark == std::string_view::npos) return WholeNumber{value};
    const std::size_t point = word.find('.');
    const auto places = static_cast<Index>(point < mark ? mark - point - 1 : 0);
    if (parse_integer(word.substr(mark + 1)).value_or(places + 1) <= places) return WholeNumber{value};
    const bool is_shortest = word[mark - 1] != '0' && word.size() < std::to_string(value).size();
    return WholeNumber{value, is_shortest ? Spelling::abbreviated : Spelling::rounded};
  }
};

/// Whether a writer that spelled `certificate` in full would not have rounded `number`. Six digits are taken for
/// granted, as %g and C++'s streams keep them.
inline bool has_digits_for(Index certificate, Index number) {
  return std::to_string(number).size() <= std::max<std::size_t>(6, std::to_string(certificate).size());
}

}  // namespace dspmv
