#pragma once

// What generic code may know of a scalar type. dspmv/types.hpp has the list of them.

#include <algorithm>
#include <array>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <span>
#include <string_view>
#include <tuple>
#include <type_traits>

#include "core/complex.hpp"
#include "core/portable.hpp"
#include "dspmv/types.hpp"

namespace dspmv {

#define DSPMV_FOR_EACH_SCALAR(apply, argument) DSPMV_FOR_EACH_NUMBER(Complex, apply, argument)

// Behind the public headers, a Scalar is a Number with Complex in the place of std::complex.
namespace library {
template <typename Part>
inline constexpr bool is_scalar<Complex<Part>> = Number<Part>;
template <typename Part>
inline constexpr bool is_scalar<std::complex<Part>> = false;
}  // namespace library

enum class Field : std::uint8_t { real, complex };

template <typename T>
struct ScalarTraits {
  using Real = T;
  using Wide = double;
  static constexpr Field field = Field::real;
};

template <typename Part>
struct ScalarTraits<Complex<Part>> {
  using Real = Part;
  using Wide = Complex<double>;
  static constexpr Field field = Field::complex;
};

/// The type of a magnitude.
template <Scalar T>
using Real = ScalarTraits<T>::Real;

/// T in double precision, as sources deliver it and hosts hold it.
template <Scalar T>
using Wide = ScalarTraits<T>::Wide;

/// The type in which long sums of T are added up.
template <Scalar T>
using Accumulator = Wide<T>;

template <Scalar T>
inline constexpr Field scalar_field = ScalarTraits<T>::field;

template <Scalar T>
inline constexpr bool is_complex = scalar_field<T> == Field::complex;

/// On a host, for sums that need more digits than a double has, or a range that no square of a double leaves.
using Extended = long double;

template <Scalar T>
using ExtendedOf = std::conditional_t<is_complex<T>, Complex<Extended>, Extended>;

/// How many real numbers a T consists of.
template <Scalar T>
inline constexpr int parts_in = is_complex<T> ? 2 : 1;

/// How many real products an A times a B consists of.
template <Scalar A, Scalar B = A>
inline constexpr int real_products = parts_in<A> * parts_in<B>;

/// Constrains what would be wrong for complex numbers, and might still compile with them.
template <typename T>
concept RealScalar = Scalar<T> && !is_complex<T>;

template <typename T>
concept WideScalar = Scalar<T> && std::same_as<T, Wide<T>>;

/// As the report gives it.
constexpr std::string_view name_of(Field field) {
  return field == Field::real ? "real" : "complex";
}

template <Scalar T>
inline constexpr bool is_single_precision = std::same_as<Real<T>, float>;

/// Chooses between two constants, such as tolerances.
template <Scalar T, typename Value>
DSPMV_PORTABLE constexpr Value by_precision(Value in_single, Value in_double) {
  return is_single_precision<T> ? in_single : in_double;
}

/// Applies a function to a real number, or to each part of a complex one.
template <Scalar T, typename Function>
DSPMV_PORTABLE constexpr auto map_parts(T x, Function function) {
  if constexpr (is_complex<T>) {
    return Complex<decltype(function(x.re))>(function(x.re), function(x.im));
  } else {
    return function(x);
  }
}

template <Scalar T>
DSPMV_PORTABLE constexpr Real<T> real_part(T x) {
  return Complex<Real<T>>(x).re;
}

template <Scalar T>
DSPMV_PORTABLE constexpr Real<T> imaginary_part(T x) {
  return Complex<Real<T>>(x).im;
}

/// The complex conjugate, which unlike std::conj leaves a real number real.
template <Scalar T>
DSPMV_PORTABLE constexpr T conj(T x) {
  if constexpr (is_complex<T>) x.im = -x.im;
  return x;
}

// For code that is OpenCL C too, where the operators would treat each part by itself.

template <Scalar T>
DSPMV_PORTABLE constexpr T product_of(T a, T b) {
  return a * b;
}

/// The imaginary part is dropped if T is real.
template <Scalar T>
DSPMV_PORTABLE constexpr Wide<T> from_parts(double re, [[maybe_unused]] double im) {
  if constexpr (is_complex<T>) {
    return {re, im};
  } else {
    return re;
  }
}

template <Scalar T>
DSPMV_PORTABLE constexpr bool is_zero(T x) {
  return x == 0;
}

template <Scalar T>
DSPMV_PORTABLE constexpr Real<T> squared_magnitude(T x) {
  return real_part(conj(x) * x);
}

/// |x|. It overflows and underflows only if the result does, and a NaN in either part survives.
template <Scalar T>
DSPMV_PORTABLE Real<T> magnitude(T x) {
  if constexpr (is_complex<T>) {
    const double square = squared_magnitude(Wide<T>(x));
    const bool needs_scaling = (square < 0x1p-960 && x != 0) || square > 0x1p960;  // hypot is slow
    return static_cast<Real<T>>(needs_scaling ? std::hypot(double{x.re}, double{x.im}) : std::sqrt(square));
  } else {
    return std::abs(x);
  }
}

/// Whether |x| is, which finite parts do not ensure. Every scale and every limit is made from magnitudes.
template <Scalar T>
DSPMV_PORTABLE bool is_finite(T x) {
  if (std::isfinite(std::abs(real_part(x)) + std::abs(imaginary_part(x)))) return true;  // without a square root
  return std::isfinite(magnitude(x));
}

/// The real numbers that these consist of, in their order in memory.
template <typename T>
  requires Scalar<std::remove_const_t<T>>
auto parts_of(std::span<T> values) {
  using Value = std::remove_const_t<T>;
  using Part = std::conditional_t<std::is_const_v<T>, const Real<Value>, Real<Value>>;
  return std::span(reinterpret_cast<Part*>(values.data()), values.size() * parts_in<Value>);
}

#define DSPMV_LIST_SCALAR(T, Of) , Of<T>  // NOLINT(bugprone-macro-parentheses): it is a template

template <typename Ignored, typename... Items>
using TupleOfRest = std::tuple<Items...>;

/// A tuple with an Of<T> for each scalar type.
template <template <typename> class Of>
using PerScalar = TupleOfRest<void DSPMV_FOR_EACH_SCALAR(DSPMV_LIST_SCALAR, Of)>;

using ScalarTypes = PerScalar<std::type_identity_t>;

template <typename T, typename... All>
constexpr std::size_t place_in(std::tuple<All...> /*list*/) {
  constexpr std::array matches{std::same_as<T, All>...};
  return std::find(matches.begin(), matches.end(), true) - matches.begin();
}

/// Chooses what another library calls T. It takes a value for each type in the list, so that a new type cannot fall
/// through to the value of another.
template <Scalar T, typename... Values>
  requires(sizeof...(Values) == std::tuple_size_v<ScalarTypes>)
constexpr auto by_type(Values... values) {
  return std::get<place_in<T>(ScalarTypes())>(std::tuple(values...));
}

template <Scalar T>
inline constexpr std::string_view precision_name = is_single_precision<T> ? "f32" : "f64";

/// Calls `work.operator()<V>()` with the WideScalar of this field.
decltype(auto) with_wide_scalar(Field field, const auto& work) {
  return field == Field::real ? work.template operator()<double>() : work.template operator()<Complex<double>>();
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names of templates
#define DSPMV_CLASS_FOR(T, Class) template class Class<T>;
#define DSPMV_FUNCTION_FOR(T, function) template decltype(function<T>) function<T>;
// NOLINTEND(bugprone-macro-parentheses)

#ifndef DSPMV_COMPILED_TYPES  // The build compiles some kernels for one field at a time.
#define DSPMV_COMPILED_TYPES DSPMV_FOR_EACH_NUMBER
#endif

// These compile a template for every scalar type. A function must be the only template of its name.
#define DSPMV_INSTANTIATE_CLASS(Class) DSPMV_COMPILED_TYPES(Complex, DSPMV_CLASS_FOR, Class) static_assert(true)
#define DSPMV_INSTANTIATE(function) DSPMV_COMPILED_TYPES(Complex, DSPMV_FUNCTION_FOR, function) static_assert(true)

// The same for every WideScalar.
#define DSPMV_FOR_EACH_WIDE_SCALAR(apply, argument) apply(double, argument) apply(Complex<double>, argument)
#define DSPMV_INSTANTIATE_WIDE_CLASS(Class) DSPMV_FOR_EACH_WIDE_SCALAR(DSPMV_CLASS_FOR, Class) static_assert(true)
#define DSPMV_INSTANTIATE_WIDE(function) DSPMV_FOR_EACH_WIDE_SCALAR(DSPMV_FUNCTION_FOR, function) static_assert(true)

}  // namespace dspmv
