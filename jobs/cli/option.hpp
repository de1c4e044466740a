#pragma once

// Options are described as data, so that the manual can be made from them, and only the parser compiles CLI11.

#include <algorithm>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/types.hpp"

namespace dspmv {

/// The views are of literals.
struct Option {
  std::string_view name;
  std::string_view help;  ///< Whole sentences, with `code` in backquotes. An option without any is not listed.
  std::string value_name{};
  std::string default_value{};

  // It has one of these two.
  bool* flag = nullptr;
  std::function<void(const std::string&)> assign{};

  std::string_view long_name{};  ///< Of one whose name is a letter.
  std::string_view link{};       ///< Into the manual, as "clusters.md#partitions".
  std::string_view needed{};
  std::string_view excluded{};
  bool is_required = false;

  /// With a comma between them, if it has two.
  [[nodiscard]] std::string names(std::string_view comma) const {
    return long_name.empty() ? std::string(name) : std::string(name).append(comma).append(long_name);
  }

  Option also(std::string_view other_name) && { return with(long_name, other_name); }
  Option takes(std::string_view values) && { return with(value_name, values); }
  Option defaults_to(std::string_view value) && { return with(default_value, value); }
  Option see(std::string_view page) && { return with(link, page); }
  Option needs(std::string_view other) && { return with(needed, other); }
  Option excludes(std::string_view other) && { return with(excluded, other); }
  Option required() && { return with(is_required, true); }

 private:
  Option with(auto& field, auto value) {
    field = value;
    return std::move(*this);
  }
};

/// Options that several jobs take. The manual has them once, under this title.
struct OptionGroup {
  std::string_view title;
  std::vector<Option> options;
};

/// The variable that an option sets. Its present value, if it has one, is the default.
template <typename Value>
struct Target {
  // NOLINTBEGIN(google-explicit-constructor): it stands for a reference
  Target(Value& variable) : initial(variable), set([&variable](Value value) { variable = value; }) {}
  Target(std::optional<Value>& variable) : initial(variable), set([&variable](Value value) { variable = value; }) {}
  // NOLINTEND(google-explicit-constructor)
  Target(Value present, std::function<void(Value)> setter) : initial(present), set(std::move(setter)) {}

  std::optional<Value> initial;
  std::function<void(Value)> set;
};

// Each kind refuses a bad value with a message that says what was expected.
Option flag_option(std::string_view name, bool& target, std::string_view help);
Option integer_option(std::string_view name, const Target<Count>& target, Range allowed, std::string_view help);
Option real_option(std::string_view name, const Target<double>& target, std::string_view help);
Option complex_option(std::string_view name, const Target<Complex<double>>& target, std::string_view help);
Option seconds_option(std::string_view name, const Target<double>& target, std::string_view help);
Option size_option(std::string_view name, std::optional<Count>& target, std::string_view help);
Option file_option(std::string_view name, std::string& target, std::string_view help);
Option word_option(std::string_view name, const Target<std::string_view>& target,
                   const std::vector<std::string_view>& words, std::string_view help);

/// Without an imaginary part of zero.
std::string as_typed(Complex<double> number);

template <typename Value>
using Choices = std::vector<std::pair<std::string_view, Value>>;

template <typename Choice>
Choices<Choice> by_their_names(std::initializer_list<Choice> values) {
  Choices<Choice> choices;
  for (const Choice value : values) choices.emplace_back(name_of(value), value);
  return choices;
}

/// A value that is none of the choices is "none".
template <typename Value>
std::string_view word_for(Value value, const Choices<Value>& choices) {
  const auto choice = std::ranges::find(choices, value, &Choices<Value>::value_type::second);
  return choice == choices.end() ? "none" : choice->first;
}

/// A word that stands for a value.
template <typename Value>
Option choice_option(std::string_view name, Value& target, const Choices<Value>& choices, std::string_view help) {
  std::vector<std::string_view> words(choices.size());
  std::ranges::transform(choices, words.begin(), &Choices<Value>::value_type::first);
  const auto set = [&target, choices](std::string_view word) {
    target = std::ranges::find(choices, word, &Choices<Value>::value_type::first)->second;
  };
  return word_option(name, {word_for(target, choices), set}, words, help);
}

}  // namespace dspmv
