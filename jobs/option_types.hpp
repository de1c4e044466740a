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
void add_choice(CLI::App& app, const std::string& name, Value& target,
                const std::vector<std::pair<std::string, Value>>& choices, const std::string& help) {
  std::string names;
  for (const auto& choice : choices) names += (names.empty() ? "" : "|") + choice.first;
  const auto assign = [=, &target](const std::string& word) {
    const auto choice = std::ranges::find(choices, word, &std::pair<std::string, Value>::first);
    if (choice == choices.end()) throw bad_input("{} takes {}, not {}", name, names, excerpt(word));
    target = choice->second;
  };
  app.add_option_function<std::string>(name, assign, help)->type_name(names);
}

/// CLI11's own conversions would take 010 for eight, and wrap a negative seed.
template <std::integral Value>
void add_integer(CLI::App& app, const std::string& name, Value& target, Range allowed, const std::string& help) {
  const auto assign = [=, &target](const std::string& word) {
    const Count number = parse_integer(word).value_or(allowed.end);
    if (!allowed.contains(number)) {
      throw bad_input("{} takes a whole number from {} to {}, not {}", name, allowed.begin, allowed.end - 1,
                      excerpt(word));
    }
    target = number;
  };
  app.add_option_function<std::string>(name, assign, fmt::format("{} (default {})", help, target))->type_name("N");
}

inline CLI::Option* add_real(CLI::App& app, const std::string& name, double& target, const std::string& help) {
  const auto assign = [=, &target](const std::string& word) {
    target = parse_real(word).value_or(NAN);
    if (!std::isfinite(target)) throw bad_input("{} takes a finite number, not {}", name, excerpt(word));
  };
  return app.add_option_function<std::string>(name, assign, help)->type_name("NUMBER");
}

/// An unset shell variable must not pass for an option that was left out.
inline CLI::Option* add_name(CLI::App& app, const std::string& name, std::string& target, const std::string& help) {
  const auto assign = [=, &target](const std::string& word) {
    if (word.empty()) throw bad_input("{} was given an empty name", name);
    target = word;
  };
  return app.add_option_function<std::string>(name, assign, help)->type_name("FILE");
}

inline void add_size(CLI::App& app, const std::string& name, std::optional<Count>& target, const std::string& help) {
  const auto assign = [=, &target](const std::string& word) {
    target = parse_size(word);
    if (!target) throw bad_input("{} takes a size such as 64M or 1.5G, not {}", name, excerpt(word));
  };
  app.add_option_function<std::string>(name, assign, help)->type_name("SIZE");
}

}  // namespace dspmv
