#pragma once

// Any bits are valid numbers of either type, so these hold only for patterns that no plausible data have in the type
// that the size of their file implies. In doubt, they are false.

#include "io/packed/word_sample.hpp"

namespace dspmv {

/// Of values that have the size of float32.
bool are_halves_of_float64(const WordSample& sample);

/// Of values that have the size of float64.
bool are_complex64(const WordSample& sample);

/// Of values that have the size of complex128. This one is also true in doubt, since short values fit either type.
bool may_be_float128(const WordSample& sample);

}  // namespace dspmv
