#include "core/text.hpp"

#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <ranges>

#include <fmt/format.h>

namespace dspmv {
namespace {

std::string_view without_plus(std::string_view text) {
  return text.size() > 1 && text[0] == '+' && text[1] != '-' ? text.substr(1) : text;
}

std::string escaped(char c) {
  return fmt::format("\\x{:02x}", static_cast<unsigned char>(c));
}

/// from_chars' verdict, with text left over counted as invalid.
template <typename Number>
std::errc parse_whole(std::string_view text, Number& value) {
  const char* last = std::to_address(text.end());
  const auto [end, status] = std::from_chars(std::to_address(text.begin()), last, value);
  return end == last ? status : std::errc::invalid_argument;
}

}  // namespace

std::string with_commas(Count n) {
  std::string text = std::to_string(n);
  for (Count at = std::ssize(text) - 3; at > (n < 0 ? 1 : 0); at -= 3) text.insert(at, ",");
  return text;
}

std::string count_of(Count n, std::string_view noun) {
  return fmt::format("{} {}{}", with_commas(n), noun, n == 1 ? "" : "s");
}

std::string count_entries(Count n) {
  return with_commas(n) + (n == 1 ? " entry" : " entries");
}

std::string byte_size(double bytes) {
  constexpr std::array units{"kB", "MB", "GB", "TB", "PB", "EB"};
  if (bytes < 1000) return fmt::format("{:.0f} B", bytes);
  std::size_t unit = 0;
  bytes /= 1000;
  for (; bytes >= 1000 && unit + 1 < units.size(); ++unit) bytes /= 1000;
  return fmt::format("{:.{}f} {}", bytes, bytes < 10 ? 2 : 1, units.at(unit));
}

std::string duration(double seconds) {
  if (seconds < 1) return fmt::format("{:.4g} ms", 1e3 * seconds);
  return seconds < 1000 ? fmt::format("{:.4g} s", seconds) : with_commas(std::llround(seconds)) + " s";
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t longest = 60;
  std::string shown = "'";
  for (const char c : text.substr(0, longest)) shown += c >= ' ' && c <= '~' ? std::string(1, c) : escaped(c);
  return shown + (text.size() > longest ? "...'" : "'");
}

std::string printable(std::string_view text) {
  std::string shown;
  for (const char c : text) shown += std::iscntrl(static_cast<unsigned char>(c)) != 0 ? escaped(c) : std::string(1, c);
  return shown;
}

std::string listing(const std::vector<std::string>& names) {
  constexpr std::size_t most = 20;
  std::string text;
  for (const std::string& name : names | std::views::take(most)) text += (text.empty() ? "" : ", ") + printable(name);
  return names.size() > most ? fmt::format("{} and {} more", text, names.size() - most) : text;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

std::optional<Count> parse_integer(std::string_view text) {
  Count value = 0;
  if (parse_whole(without_plus(text), value) != std::errc{}) return std::nullopt;
  return value;
}

std::optional<double> parse_real(std::string_view text) {
  double value = 0;
  if (parse_whole(without_plus(text), value) == std::errc{}) return value;

  std::string respelled(without_plus(text));
  std::ranges::replace_if(respelled, [](char c) { return c == 'd' || c == 'D'; }, 'e');
  const std::errc status = parse_whole(respelled, value);
  if (status == std::errc::invalid_argument) return std::nullopt;
  // from_chars does not say on which side of the range a number fell.
  return status == std::errc{} ? value : std::strtod(respelled.c_str(), nullptr);
}

std::optional<Complex<double>> parse_complex(std::string_view text) {
  if (!text.ends_with('i') && !text.ends_with('j')) return parse_real(text);
  text.remove_suffix(1);
  const auto begins_part = [&](std::size_t at) {
    return (text[at] == '+' || text[at] == '-') && std::string_view("eEdD").find(text[at - 1]) == std::string::npos;
  };
  std::size_t cut = text.empty() ? 0 : text.size() - 1;
  while (cut > 0 && !begins_part(cut)) --cut;
  const std::string factor(text.substr(cut));
  const bool is_unit = factor.empty() || factor == "+" || factor == "-";
  const std::optional<double> real = cut == 0 ? 0 : parse_real(text.substr(0, cut));
  const std::optional<double> imaginary = parse_real(is_unit ? factor + "1" : factor);
  if (!real || !imaginary) return std::nullopt;
  return Complex<double>(*real, *imaginary);
}

std::optional<Count> parse_size(std::string_view text) {
  const std::size_t digits = std::min(text.size(), text.find_first_not_of("0123456789."));
  std::string unit = lower_case(text.substr(digits));
  const std::size_t prefix = unit.empty() ? std::string::npos : std::string_view("kmgt").find(unit.front());
  const int power = prefix == std::string::npos ? 0 : static_cast<int>(prefix) + 1;
  if (power > 0) unit.erase(0, unit.ends_with("ib") ? 2 : 1);
  const double bytes = std::ldexp(parse_real(text.substr(0, digits)).value_or(0), 10 * power);
  if ((!unit.empty() && unit != "b") || bytes < 1 || bytes > 0x1p62) return std::nullopt;
  return static_cast<Count>(bytes);
}

}  // namespace dspmv
