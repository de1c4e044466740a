#include "jobs/cli/option.hpp"

#include <cmath>

#include <fmt/ranges.h>

#include "core/error.hpp"
#include "core/text.hpp"

namespace dspmv {
namespace {

/// `parse` gives nothing for a word that is not what is `expected`.
template <typename Value>
Option parsed_option(Option option, const Target<Value>& target, const std::string& expected, const auto& parse) {
  if (target.initial) option.default_value = fmt::format("{}", *target.initial);
  option.assign = [name = option.name, set = target.set, expected, parse](const std::string& word) {
    const std::optional<Value> value = parse(word);
    if (!value) throw bad_input("{} takes {}, not {}", name, expected, excerpt(word));
    set(*value);
  };
  return option;
}

std::optional<double> parse_finite(const std::string& word) {
  const std::optional<double> number = parse_real(word);
  return number && std::isfinite(*number) ? number : std::nullopt;
}

}  // namespace

Option flag_option(std::string_view name, bool& target, std::string_view help) {
  return {.name = name, .help = help, .flag = &target};
}

// CLI11's own conversions would take 010 for eight, and wrap a negative seed.
Option integer_option(std::string_view name, const Target<Count>& target, Range allowed, std::string_view help) {
  const std::string expected = fmt::format("a whole number from {} to {}", allowed.begin, allowed.end - 1);
  return parsed_option({name, help, "N"}, target, expected, [allowed](const std::string& word) {
    const std::optional<Count> number = parse_integer(word);
    return number && allowed.contains(*number) ? number : std::nullopt;
  });
}

Option real_option(std::string_view name, const Target<double>& target, std::string_view help) {
  return parsed_option({name, help, "NUMBER"}, target, "a finite number", &parse_finite);
}

Option complex_option(std::string_view name, const Target<Complex<double>>& target, std::string_view help) {
  Option option = parsed_option({name, help, "NUMBER"}, target, "a finite number, such as 2, 1+2i or -i",
                                [](const std::string& word) {
                                  const std::optional<Complex<double>> number = parse_complex(word);
                                  return number && is_finite(*number) ? number : std::nullopt;
                                });
  if (target.initial) option.default_value = as_typed(*target.initial);
  return option;
}

std::string as_typed(Complex<double> number) {
  return number.im == 0 ? fmt::format("{}", number.re) : fmt::format("{}", number);
}

// SLURM's ways of writing a time would be ambiguous here, since a plain number means minutes to it.
Option seconds_option(std::string_view name, const Target<double>& target, std::string_view help) {
  return parsed_option({name, help, "SECONDS"}, target, "a number of seconds, such as 3600",
                       [](const std::string& word) {
                         const std::optional<double> number = parse_finite(word);
                         return number >= 0 ? number : std::nullopt;
                       });
}

Option size_option(std::string_view name, std::optional<Count>& target, std::string_view help) {
  return parsed_option<Count>({name, help, "SIZE"}, target, "a size such as 64M or 1.5G", &parse_size);
}

Option file_option(std::string_view name, std::string& target, std::string_view help) {
  const auto assign = [name, &target](const std::string& word) {
    // An unset shell variable must not pass for an option that was left out.
    if (word.empty()) throw bad_input("{} was given an empty name", name);
    target = word;
  };
  return {.name = name, .help = help, .value_name = "FILE", .default_value = target, .assign = assign};
}

Option word_option(std::string_view name, const Target<std::string_view>& target,
                   const std::vector<std::string_view>& words, std::string_view help) {
  const std::string listed = fmt::format("{}", fmt::join(words, "|"));
  return parsed_option({name, help, listed}, target, listed, [words](const std::string& word) {
    const auto found = std::ranges::find(words, word);
    return found == words.end() ? std::nullopt : std::optional(*found);
  });
}

}  // namespace dspmv
