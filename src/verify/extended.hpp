#pragma once

// The check's arithmetic: more digits than a double, and a range in which no product of doubles overflows.

#include <limits>
#include <numeric>

#include "core/scalar.hpp"

namespace dspmv {

static_assert(std::numeric_limits<Extended>::digits >= 64 && std::numeric_limits<Extended>::max_exponent >= 16384);

template <typename T>
concept ExtendedScalar = std::same_as<T, Extended> || std::same_as<T, Complex<Extended>>;

template <Scalar T>
constexpr ExtendedOf<T> extended(T x) {
  return x;
}

template <ExtendedScalar E>
constexpr E conj(E x) {
  if constexpr (!std::floating_point<E>) x.im = -x.im;
  return x;
}

template <ExtendedScalar E>
constexpr Extended squared_magnitude(E x) {
  if constexpr (std::floating_point<E>) {
    return x * x;
  } else {
    return (x.re * x.re) + (x.im * x.im);
  }
}

template <ExtendedScalar E>
Extended magnitude(E x) {
  if constexpr (std::floating_point<E>) {
    return std::abs(x);
  } else {
    return std::sqrt(squared_magnitude(x));
  }
}

/// |re| + |im|, in which the bounds on rounding errors are stated.
template <typename Number>
auto taxicab(Number x) {
  if constexpr (std::floating_point<Number>) {
    return std::abs(x);
  } else {
    return std::abs(x.re) + std::abs(x.im);
  }
}

/// The sum of the magnitudes of the real products in a b, to which its rounding error is proportional.
template <typename A, typename B>
auto size_of_product(A a, B b) {
  if constexpr (std::floating_point<A> && std::floating_point<B>) {
    return std::abs(a * b);  // which its caller has at hand
  } else {
    return taxicab(a) * taxicab(b);
  }
}

/// Of their magnitudes.
template <Scalar T>
Extended sum_of_squares(std::span<const T> values) {
  const std::span parts = parts_of(values);
  return std::transform_reduce(parts.begin(), parts.end(), Extended{0}, std::plus(),
                               [](Extended part) { return part * part; });
}

}  // namespace dspmv
