#pragma once

// A sample of the values of a binary or PETSc file, to be read in more than one way.

#include <bit>
#include <set>
#include <vector>

#include "io/packed/values.hpp"

namespace dspmv {

/// Eight bytes, as one float64 and as two float32. The high one has the sign, the exponent and the first 21 bits of
/// the whole.
struct Word {
  std::uint64_t bits;

  auto operator<=>(const Word&) const = default;

  [[nodiscard]] double whole() const { return std::bit_cast<double>(bits); }
  [[nodiscard]] std::uint32_t high_bits() const { return static_cast<std::uint32_t>(bits >> 32U); }
  [[nodiscard]] std::uint32_t low_bits() const { return static_cast<std::uint32_t>(bits); }
  [[nodiscard]] float high() const { return std::bit_cast<float>(high_bits()); }
  [[nodiscard]] float low() const { return std::bit_cast<float>(low_bits()); }
};

/// All the values, or 32 KiB from stretches of them.
struct WordSample {
  WordSample(const Bytes& file, const PackedValues& values);

  std::vector<Word> words;                ///< Each once, without zero, in the order of their bits.
  std::set<std::pair<Word, Word>> pairs;  ///< Values of 16 bytes, each once, with the more significant word first.
  Count zeros = 0;
  Count nonzeros = 0;  ///< With repeats.
  bool is_sparse = false;

  [[nodiscard]] Count size() const { return std::ssize(words); }
  [[nodiscard]] Count count(const auto& is_wanted) const { return std::ranges::count_if(words, is_wanted); }

  /// Whether this is a sparse matrix of a few values that recur, as one with constant coefficients is.
  [[nodiscard]] bool is_stencil() const;

  /// Whether there are just two words, which `read` takes for the centre of a Laplacian and for its neighbours.
  [[nodiscard]] bool is_laplacian(double (*read)(Word)) const;
};

/// The significant digits of the shortest decimal that gives this number, or a float64 to within its last two.
template <RealScalar T>
int digits_of(T number);

/// Within a factor of 2^`binades` of `other`.
bool is_near(double number, double other, int binades);

}  // namespace dspmv
