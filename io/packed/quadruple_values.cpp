// The signs of float128 values that are read as complex128. The exponent of a float128 has four more bits, so that its
// leading word, read as a float64, is about twice its 16th root: 1.5 to 3 for the sizes from 1/128 to 512.

#include <cmath>

#include "io/packed/misreadings.hpp"

namespace dspmv {
namespace {

bool lies_between(Word word, double least, double most) {
  return std::abs(word.whole()) >= least && std::abs(word.whole()) <= most;
}

/// The last 64 bits of a long float128 are noise. As a float64, that has an absurd size nine times in ten.
bool end_in_noise(const WordSample& sample) {
  Count tails = 0;
  Count absurd = 0;
  for (const auto& [head, tail] : sample.pairs) {
    if (tail.whole() == 0) continue;
    ++tails;
    if (lies_between(head, 1e-6, 1e6) && !lies_between(tail, 1e-35, 1e15)) ++absurd;
  }
  return absurd > 0 && 3 * absurd >= tails;
}

/// A short float128 ends in a word of zeros, as a complex number with one part does, so its leading word must tell.
bool could_be_short(const WordSample& sample) {
  bool are_halves = true;
  bool are_typical = true;
  bool has_any = false;
  for (const auto& [head, tail] : sample.pairs) {
    if (tail.whole() != 0) return false;
    if (head.whole() == 0) continue;
    // It would fill its leading word and end just there, or lie beyond 2^-46 to 2^49.
    if (head.bits % 256 != 0 || !lies_between(head, 0x1.1p-2, 16)) return false;
    are_halves = are_halves && std::fmod(head.whole(), 0.5) == 0;
    are_typical = are_typical && lies_between(head, 1.5, 3);
    has_any = true;
  }
  // Whole numbers and halves would be a few powers of two: 4 and -1 would be 2^17 and -2^-15.
  return has_any && (are_typical || !are_halves);
}

}  // namespace

bool may_be_float128(const WordSample& sample) {
  return end_in_noise(sample) || could_be_short(sample);
}

}  // namespace dspmv
