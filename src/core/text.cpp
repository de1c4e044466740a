#include "core/text.hpp"

#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <cstdlib>

#include <fmt/core.h>

namespace dspmv {
namespace {

std::string_view without_plus(std::string_view text) {
  return text.size() > 1 && text[0] == '+' && text[1] != '-' ? text.substr(1) : text;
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

std::string byte_size(double bytes) {
  constexpr std::array units{"kB", "MB", "GB", "TB", "PB", "EB"};
  if (bytes < 1000) return fmt::format("{:.0f} B", bytes);
  std::size_t unit = 0;
  for (bytes /= 1000; bytes >= 1000 && unit + 1 < units.size(); bytes /= 1000) ++unit;
  return fmt::format("{:.{}f} {}", bytes, bytes < 10 ? 2 : 1, units.at(unit));
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t longest = 60;
  std::string shown = "'";
  for (const char c : text.substr(0, longest)) {
    shown += c >= ' ' && c <= '~' ? std::string(1, c) : fmt::format("\\x{:02x}", static_cast<unsigned char>(c));
  }
  return shown + (text.size() > longest ? "...'" : "'");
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

std::optional<Count> parse_size(std::string_view text) {
  const std::size_t digits = std::min(text.size(), text.find_first_not_of("0123456789."));
  std::string unit(text.substr(digits));
  for (char& letter : unit) letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  const std::size_t prefix = unit.empty() ? std::string::npos : std::string_view("KMGT").find(unit.front());
  const int power = prefix == std::string::npos ? 0 : static_cast<int>(prefix) + 1;
  if (power > 0) unit.erase(0, unit.ends_with("IB") ? 2 : 1);
  const double bytes = std::ldexp(parse_real(text.substr(0, digits)).value_or(0), 10 * power);
  if ((!unit.empty() && unit != "B") || bytes < 1 || bytes > 0x1p62) return std::nullopt;
  return static_cast<Count>(bytes);
}

}  // namespace dspmv
