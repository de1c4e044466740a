#include "io/packed/word_sample.hpp"

#include <array>
#include <charconv>
#include <cmath>

#include "core/random.hpp"

namespace dspmv {

WordSample::WordSample(const Bytes& file, const PackedValues& values) : is_sparse(values.is_sparse) {
  constexpr Count stretches = 16;
  constexpr Count longest = 256;
  const Count words_each = ceil_div(values.bytes, size_of<Word>);
  const Count step = words_each * size_of<Word>;
  std::set<std::uint64_t> distinct;
  Random random(1);  // even steps could fall in with a period of the values
  for (Count i = 0; i < stretches; ++i) {
    const Range part = Share{i, stretches}.of(values.count * values.bytes / step);
    const Count length = std::min(longest / words_each, part.size());
    std::vector<std::uint64_t> stretch(length * words_each);
    const Count first = part.begin + random.below(part.size() - length + 1);
    file.read(values.offset + (first * step), std::as_writable_bytes(std::span(stretch)));
    for (const std::uint64_t stored : stretch) {
      const Word word{in_order(stored, values.order)};
      ++(word.whole() == 0 ? zeros : nonzeros);
      if (word.whole() != 0) distinct.insert(word.bits);
    }
    for (Count k = 0; k < length && words_each == 2; ++k) {
      const Word one{in_order(stretch[2 * k], values.order)};
      const Word other{in_order(stretch[(2 * k) + 1], values.order)};
      pairs.insert(values.order == std::endian::big ? std::pair(one, other) : std::pair(other, one));
    }
  }
  for (const std::uint64_t bits : distinct) words.push_back({bits});
}

bool WordSample::is_stencil() const {
  constexpr Count most_coefficients = 27;
  constexpr Count least_repeats = 4;
  return is_sparse && size() <= most_coefficients && nonzeros >= least_repeats * size();
}

bool WordSample::is_laplacian(double (*read)(Word)) const {
  if (!is_stencil() || size() != 2) return false;
  const double ratio = -std::min(read(words[0]) / read(words[1]), read(words[1]) / read(words[0]));
  constexpr double rounding = 0x1p-22;  // of two float32
  return std::ranges::any_of(std::array{2, 4, 6, 8, 26},
                             [&](int neighbours) { return std::abs(ratio / neighbours - 1) <= rounding; });
}

template <RealScalar T>
int digits_of(T number) {
  if (number == 0) return 0;
  if (!std::isfinite(number)) return std::numeric_limits<T>::max_digits10;
  std::array<char, 32> text{};
  const auto form = std::chars_format::scientific;
  const char* end = std::same_as<T, float> ? std::to_chars(text.begin(), text.end(), std::abs(number), form).ptr
                                           : std::to_chars(text.begin(), text.end(), std::abs(number), form, 13).ptr;
  const std::string_view spelled(text.data(), end);
  return std::max(1, static_cast<int>(spelled.find_last_not_of("0.", spelled.find('e') - 1)));
}

bool is_near(double number, double other, int binades) {
  const double ratio = std::abs(number / other);
  return std::ldexp(1, -binades) <= ratio && ratio <= std::ldexp(1, binades);
}

template int digits_of(float);
template int digits_of(double);

}  // namespace dspmv
