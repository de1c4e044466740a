#pragma once

// Between the user's Numbers and our Scalars. They have the same bytes, but a std::complex is aligned only as its parts
// are. So an array of ours can always pass for one of theirs, but not the other way round.

#include <algorithm>
#include <complex>
#include <vector>

#include "core/standard.hpp"

namespace dspmv::library {

template <Number T>
using ScalarOf = decltype(from_standard(T()));

/// It copies only what has another type.
template <Number T, Scalar From>
std::vector<T> to_numbers(std::vector<From> values) {
  if constexpr (std::same_as<T, From>) {
    return values;
  } else {
    std::vector<T> numbers(values.size());
    std::ranges::transform(values, numbers.begin(), [](From x) { return to_standard(static_cast<ScalarOf<T>>(x)); });
    return numbers;
  }
}

/// Compiles a class template for every Number.
#define DSPMV_INSTANTIATE_FOR_NUMBERS(Class) \
  DSPMV_FOR_EACH_NUMBER(std::complex, DSPMV_CLASS_FOR, Class) static_assert(true)

}  // namespace dspmv::library
