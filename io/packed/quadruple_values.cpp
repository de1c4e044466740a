// The sign of float128 values that are read as complex128.

#include <cmath>

#include "io/packed/misreadings.hpp"

namespace dspmv {

/// The last 64 bits of a long float128 are noise. As float64, a third of that is beyond 10^100, and as much below
/// 10^-100.
bool are_float128(const WordSample& sample) {
  const Count least = std::max<Count>(2, sample.size() / 16);
  return sample.count([](Word word) { return std::abs(word.whole()) > 1e100; }) >= least &&
         sample.count([](Word word) { return std::abs(word.whole()) < 1e-100; }) >= least;
}

}  // namespace dspmv
