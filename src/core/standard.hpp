#pragma once

// Scalars as Eigen and the standard library know them.

#include <complex>
#include <type_traits>

#include "core/scalar.hpp"

namespace dspmv {

/// T itself, or the std::complex with its bytes.
template <Scalar T>
using Standard = std::conditional_t<is_complex<T>, std::complex<Real<T>>, T>;

/// The complex type of the same precision.
template <Scalar T>
using ComplexOf = Complex<Real<T>>;

template <Scalar T>
constexpr Standard<T> to_standard(T x) {
  if constexpr (is_complex<T>) {
    return {x.re, x.im};
  } else {
    return x;
  }
}

template <std::floating_point Part>
constexpr Part from_standard(Part x) {
  return x;
}

template <std::floating_point Part>
constexpr Complex<Part> from_standard(std::complex<Part> z) {
  return {z.real(), z.imag()};
}

/// The same array. It does not work the other way round, since a std::complex is aligned only as its parts are. A
/// function that writes the array as one type must not read it as the other.
template <typename T>
  requires Scalar<std::remove_const_t<T>>
auto* as_standard(T* elements) {
  using Element = Standard<std::remove_const_t<T>>;
  return reinterpret_cast<std::conditional_t<std::is_const_v<T>, const Element, Element>*>(elements);
}

}  // namespace dspmv
