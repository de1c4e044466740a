#pragma once

// A float stops growing once its terms fall under its last digit. So where a row of A is long, a sparse product adds
// its terms in double, and rounds each sum once.

#include <algorithm>
#include <concepts>

#include "core/portable.hpp"
#include "core/types.hpp"

namespace dspmv {

inline constexpr Count most_float_terms = 128;

template <Scalar T>
DSPMV_PORTABLE constexpr bool needs_wide_sums(Count row_length) {
  return is_single_precision<T> && row_length > most_float_terms;
}

/// As many roundings in T as a term can meet in an entry that has so many terms, its own product's included.
template <Scalar T>
constexpr Count roundings_in_entry(Count terms) {
  constexpr Count doubles_in_a_float_rounding = Count{1} << 29U;
  return is_single_precision<T> ? std::min(terms, most_float_terms) + (terms / doubles_in_a_float_rounding) : terms;
}

}  // namespace dspmv
