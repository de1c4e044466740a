#pragma once

// The kinds of value that options take, each with a message that says what was expected.

#include <optional>
#include <string>
#include <vector>

#include <CLI/CLI.hpp>

#include "core/error.hpp"
#include "core/text.hpp"

namespace dspmv {

/// The first choice is the default.
template <typename Value>
CLI::Option* add_choice(CLI::App& app, const std::string& name, Value& target,
                        const std::vector<std::pair<std::string, Value>>& choices, const std::string& help) {
  std::string names;
  for (const auto& choice : choices) names += (names.empty() ? "" : "|") + choice.first;
  const auto assign = [=, &target](const std::string& word) {
    const auto choice = std::ranges::find(choices, word, &std::pair<std::string, Value>::first);
    if (choice == choices.end()) throw bad_input("{} takes {}, not {}", name, names, excerpt(word));
    target = choice->second;
  };
  return app.add_option_function<std::string>(name, assign, help)->type_name(names);
}

/// CLI11's own conversions would take 010 for eight, and wrap a negative seed.
inline Count integer_in(const std::string& word, const std::string& name, Range allowed) {
  const Count number = parse_integer(word).value_or(allowed.end);
  if (allowed.contains(number)) return number;
  throw bad_input("{} takes a whole number from {} to {}, not {}", name, allowed.begin, allowed.end - 1, excerpt(word));
}

template <std::integral Value>
void add_integer(CLI::App& app, const std::string& name, Value& target, Range allowed, const std::string& help) {
  const auto assign = [=, &target](const std::string& word) { target = integer_in(word, name, allowed); };
  app.add_option_function<std::string>(name, assign, fmt::format("{} (default {})", help, target))->type_name("N");
}

template <std::integral Value>
CLI::Option* add_integer(CLI::App& app, const std::string& name, std::optional<Value>& target, Range allowed,
                         const std::string& help) {
  const auto assign = [=, &target](const std::string& word) {
    target = static_cast<Value>(integer_in(word, name, allowed));
  };
  return app.add_option_function<std::string>(name, assign, help)->type_name("N");
}

/// The target is a double, or an optional one.
CLI::Option* add_real(CLI::App& app, const std::string& name, auto& target, const std::string& help) {
  const auto assign = [=, &target](const std::string& word) {
    const double number = parse_real(word).value_or(NAN);
    if (!std::isfinite(number)) throw bad_input("{} takes a finite number, not {}", name, excerpt(word));
    target = number;
  };
  return app.add_option_function<std::string>(name, assign, help)->type_name("NUMBER");
}

/// Likewise. SLURM's ways of writing a time would be ambiguous here, since a plain number means minutes to it.
CLI::Option* add_seconds(CLI::App& app, const std::string& name, auto& target, const std::string& help) {
  const auto assign = [=, &target](const std::string& word) {
    const double number = parse_real(word).value_or(-1);
    if (!std::isfinite(number) || number < 0) {
      throw bad_input("{} takes a number of seconds, such as 3600, not {}", name, excerpt(word));
    }
    target = number;
  };
  return app.add_option_function<std::string>(name, assign, help)->type_name("SECONDS");
}

/// An unset shell variable must not pass for an option that was left out.
inline CLI::Option* add_name(CLI::App& app, const std::string& name, std::string& target, const std::string& help) {
  const auto assign = [=, &target](const std::string& word) {
    if (word.empty()) throw bad_input("{} was given an empty name", name);
    target = word;
  };
  return app.add_option_function<std::string>(name, assign, help)->type_name("FILE");
}

inline CLI::Option* add_size(CLI::App& app, const std::string& name, std::optional<Count>& target,
                             const std::string& help) {
  const auto assign = [=, &target](const std::string& word) {
    target = parse_size(word);
    if (!target) throw bad_input("{} takes a size such as 64M or 1.5G, not {}", name, excerpt(word));
  };
  return app.add_option_function<std::string>(name, assign, help)->type_name("SIZE");
}

inline void refuse_idle(const CLI::App& app, std::initializer_list<const char*> names, std::string_view reason) {
  for (const char* name : names) {
    if (app.count(name) > 0) throw bad_input("{} would have no effect, since {}", name, reason);
  }
}

}  // namespace dspmv
