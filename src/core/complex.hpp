#pragma once

// std::complex cannot be used in kernels, and is aligned only as its parts are. This type has the same bytes, moves in
// one piece, and combines with other numbers as the built-in types do.

#include <concepts>
#include <type_traits>

#include "core/portable.hpp"

namespace dspmv {

template <typename T>
concept Arithmetic = std::is_arithmetic_v<T>;

template <std::floating_point Part>
struct alignas(sizeof(Part) < 16 ? 2 * sizeof(Part) : 16) Complex {
  Complex() = default;
  DSPMV_PORTABLE constexpr Complex(Part real, Part imaginary) : re(real), im(imaginary) {}

  // NOLINTBEGIN(google-explicit-constructor): they are explicit where a real number would lose digits
  template <Arithmetic Other>
  DSPMV_PORTABLE constexpr explicit(!std::same_as<std::common_type_t<Other, Part>, Part>) Complex(Other real)
      : re(static_cast<Part>(real)), im(0) {}

  template <std::floating_point Other>
  DSPMV_PORTABLE constexpr explicit(sizeof(Other) > sizeof(Part)) Complex(Complex<Other> z)
      : re(static_cast<Part>(z.re)), im(static_cast<Part>(z.im)) {}
  // NOLINTEND(google-explicit-constructor)

  DSPMV_PORTABLE constexpr Complex operator-() const { return {-re, -im}; }
  DSPMV_PORTABLE constexpr Complex& operator+=(auto other) { return *this = *this + other; }
  DSPMV_PORTABLE constexpr Complex& operator-=(auto other) { return *this = *this - other; }
  DSPMV_PORTABLE constexpr Complex& operator*=(auto other) { return *this = *this * other; }
  DSPMV_PORTABLE constexpr Complex& operator/=(auto other) { return *this = *this / other; }
  DSPMV_PORTABLE friend constexpr bool operator==(Complex a, Complex b) { return a.re == b.re && a.im == b.im; }

  Part re;
  Part im;
};

template <typename A, typename B>
using CommonComplex = Complex<std::common_type_t<A, B>>;

template <typename A, typename B>
DSPMV_PORTABLE constexpr CommonComplex<A, B> operator+(Complex<A> a, Complex<B> b) {
  return {a.re + b.re, a.im + b.im};
}

template <typename A, Arithmetic B>
DSPMV_PORTABLE constexpr CommonComplex<A, B> operator+(Complex<A> a, B b) {
  return {a.re + b, a.im};
}

template <Arithmetic A, typename B>
DSPMV_PORTABLE constexpr CommonComplex<A, B> operator+(A a, Complex<B> b) {
  return b + a;
}

template <typename A, typename B>
DSPMV_PORTABLE constexpr auto operator-(Complex<A> a, B b) {
  return a + -b;
}

template <Arithmetic A, typename B>
DSPMV_PORTABLE constexpr CommonComplex<A, B> operator-(A a, Complex<B> b) {
  return a + -b;
}

template <typename A, typename B>
DSPMV_PORTABLE constexpr CommonComplex<A, B> operator*(Complex<A> a, Complex<B> b) {
  return {(a.re * b.re) - (a.im * b.im), (a.re * b.im) + (a.im * b.re)};
}

template <typename A, Arithmetic B>
DSPMV_PORTABLE constexpr CommonComplex<A, B> operator*(Complex<A> a, B b) {
  return {a.re * b, a.im * b};
}

template <Arithmetic A, typename B>
DSPMV_PORTABLE constexpr CommonComplex<A, B> operator*(A a, Complex<B> b) {
  return b * a;
}

template <typename A, Arithmetic B>
DSPMV_PORTABLE constexpr CommonComplex<A, B> operator/(Complex<A> a, B b) {
  return {a.re / b, a.im / b};
}

/// Smith's method, which squares nothing.
template <typename A, typename B>
DSPMV_PORTABLE constexpr auto operator/(A a, Complex<B> b) {
  if ((b.re < 0 ? -b.re : b.re) >= (b.im < 0 ? -b.im : b.im)) {
    const B ratio = b.im / b.re;
    return a * Complex<B>(1, -ratio) / (b.re + (b.im * ratio));
  }
  const B ratio = b.re / b.im;
  return a * Complex<B>(ratio, -1) / ((b.re * ratio) + b.im);
}

}  // namespace dspmv
