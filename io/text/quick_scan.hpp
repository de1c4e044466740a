#pragma once

// Numbers in their usual spellings, read about twice as fast as by from_chars, and to the same bits.

#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>
#include <string_view>

#include "io/text/lines.hpp"

namespace dspmv {

/// Walks through what LineReader::ahead gave. A step returns false at anything unusual, for Record to judge.
class QuickScan {
 public:
  explicit QuickScan(std::string_view lines) : at_(std::to_address(lines.begin())), end_(at_ + lines.size()) {}

  [[nodiscard]] Count left() const { return end_ - at_; }

  /// Counted from 0, where the file counts from 1.
  bool index(Index size, Index& index) {
    skip_blanks();
    std::uint64_t number = 0;
    const int digits = append_digits(number);
    index = static_cast<Index>(number - 1);
    return digits <= most_digits && 0 <= index && index < size && (is_blank(*at_) || *at_ == '\n');
  }

  bool value(double& value) {
    skip_blanks();
    const char* start = at_;
    if (short_decimal(value)) return true;
    double parsed = 0;  // or `value` would have an address, and stay out of the registers
    const auto [end, status] = std::from_chars(start, end_, parsed);
    at_ = end;
    value = parsed;
    return status == std::errc{} && std::isfinite(value);
  }

  bool value(Complex<double>& number) { return value(number.re) && is_blank(*at_) && value(number.im); }

  bool end_of_line() {
    skip_blanks();
    return *at_++ == '\n';
  }

 private:
  static_assert(std::endian::native == std::endian::little);
  static constexpr int most_digits = 19;  // that always fit in 64 bits

  template <std::size_t Size>
  static constexpr std::array<std::uint64_t, Size> powers_of(std::uint64_t base) {
    std::array<std::uint64_t, Size> powers{1};
    for (std::size_t i = 1; i < Size; ++i) powers[i] = powers[i - 1] * base;
    return powers;
  }

  void skip_blanks() {
    while (is_blank(*at_)) ++at_;
  }

  /// Takes up to eight digits at once, so that their number costs no branch, and returns it.
  int append_word(std::uint64_t& number) {
    static constexpr auto tens = powers_of<9>(10);
    constexpr std::uint64_t each_byte = 0x0101010101010101;
    std::uint64_t word = 0;
    std::memcpy(&word, at_, sizeof(word));
    word ^= '0' * each_byte;
    const std::uint64_t above_nine = (word | (word + 0x76 * each_byte)) & (0x80 * each_byte);
    const int digits = std::countr_zero(above_nine) / 8;
    // With zeros in front, neighbours merge into numbers of two digits, then four, then eight.
    word = (word << (32 - 4 * digits)) << (32 - 4 * digits);
    word = (word * (1 + (10U << 8U)) >> 8U) & 0x00ff00ff00ff00ff;
    word = (word * (1 + (100U << 16U)) >> 16U) & 0x0000ffff0000ffff;
    number = number * tens[digits] + (word * (1 + (10'000ULL << 32U)) >> 32U);
    at_ += digits;
    return digits;
  }

  /// Returns how many there were, or more than `most_digits`.
  int append_digits(std::uint64_t& number) {
    const int first = append_word(number);
    if (first < 8) return first;
    const int second = append_word(number);
    return first + second + append_word(number);
  }

  /// Faster where there are seldom more than two.
  int append_few_digits(std::uint64_t& number) {
    const char* start = at_;
    for (; '0' <= *at_ && *at_ <= '9'; ++at_) number = number * 10 + (*at_ - '0');
    return static_cast<int>(at_ - start);
  }

  /// As -12.5e-3, with few enough digits and places for integer arithmetic.
  bool short_decimal(double& value) {
    const bool is_negative = *at_ == '-';
    at_ += is_negative ? 1 : 0;
    std::uint64_t number = 0;
    const int whole = append_few_digits(number);
    int places = 0;
    if (*at_ == '.') {
      ++at_;
      places = append_digits(number);
    }
    if (whole + places == 0 || whole + places > most_digits) return false;
    if (*at_ == 'e' || *at_ == 'E') {
      const char sign = *++at_;
      at_ += sign == '-' || sign == '+' ? 1 : 0;
      std::uint64_t exponent = 0;
      if (const int digits = append_few_digits(exponent); digits == 0 || digits > 3) return false;
      places += sign == '-' ? static_cast<int>(exponent) : -static_cast<int>(exponent);
    }
    if (places < 0 || places > most_places) return false;
    if (places == 0 || number == 0) {
      value = static_cast<double>(number);
    } else if (!divide_by_power_of_ten(number, places, value)) {
      return false;
    }
    value = std::copysign(value, is_negative ? -1.0 : 1.0);
    return true;
  }

  static constexpr int most_places = 27;  // for 5^places to fit in 63 bits

  /// 10^-places is `mantissa` * 2^-shift, rounded down to 64 bits.
  struct Reciprocal {
    std::uint64_t mantissa;
    int shift;
  };

  static constexpr std::array<Reciprocal, most_places + 1> reciprocals_of_tens() {
    std::array<Reciprocal, most_places + 1> reciprocals{};
    for (int places = 1; places <= most_places; ++places) {
      const std::uint64_t fives = powers_of<most_places + 1>(5)[places];
      const int shift = 127 - std::countl_zero(fives);
      reciprocals[places] = {static_cast<std::uint64_t>((__uint128_t{1} << shift) / fives), shift + places};
    }
    return reciprocals;
  }

  /// The exact quotient, scaled to 62 or 63 bits, lies between `least` and two more. Where those two round to the same
  /// double, so does it. False for the few in a thousand where they do not.
  static bool divide_by_power_of_ten(std::uint64_t number, int places, double& quotient) {
    static constexpr auto reciprocals = reciprocals_of_tens();
    const auto [mantissa, shift] = reciprocals[places];
    const int zeros = std::countl_zero(number);
    const auto least = static_cast<std::int64_t>(__uint128_t{number << zeros} * mantissa >> 65U);
    const auto scale = std::bit_cast<double>(static_cast<std::uint64_t>(1023 + 65 - zeros - shift) << 52U);
    quotient = static_cast<double>(least) * scale;
    return static_cast<double>(least) == static_cast<double>(least + 2);
  }

  const char* at_;
  const char* end_;
};

}  // namespace dspmv
