#pragma once

// What generic code may know of a scalar type. dspmv/types.hpp has the list of them.

#include <algorithm>
#include <array>
#include <concepts>
#include <string_view>
#include <tuple>
#include <type_traits>

#include "core/portable.hpp"
#include "dspmv/types.hpp"

namespace dspmv {

template <typename T>
struct ScalarTraits {
  using Real = T;
  using Accumulator = double;
};

template <template <typename> class Complex, std::floating_point Part>
struct ScalarTraits<Complex<Part>> {
  using Real = Part;
  using Accumulator = Complex<double>;
};

/// The type of a magnitude.
template <Scalar T>
using Real = ScalarTraits<T>::Real;

/// The type in which long sums of T are added up.
template <Scalar T>
using Accumulator = ScalarTraits<T>::Accumulator;

/// Constrains what would be wrong for complex numbers, and might still compile with them.
template <typename T>
concept RealScalar = Scalar<T> && std::same_as<T, Real<T>>;

template <Scalar T>
inline constexpr bool is_single_precision = std::same_as<Real<T>, float>;

/// Chooses between two constants, such as tolerances.
template <Scalar T, typename Value>
DSPMV_PORTABLE constexpr Value by_precision(Value in_single, Value in_double) {
  return is_single_precision<T> ? in_single : in_double;
}

/// The complex conjugate, which unlike std::conj leaves a real number real.
template <Scalar T>
DSPMV_PORTABLE constexpr T conj(T x) {
  if constexpr (RealScalar<T>) {
    return x;
  } else {
    return {x.real(), -x.imag()};
  }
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

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names of templates
#define DSPMV_CLASS_FOR(T, Class) template class Class<T>;
#define DSPMV_FUNCTION_FOR(T, function) template decltype(function<T>) function<T>;
// NOLINTEND(bugprone-macro-parentheses)

// These compile a template for every scalar type. A function must be the only template of its name.
#define DSPMV_INSTANTIATE_CLASS(Class) DSPMV_FOR_EACH_SCALAR(DSPMV_CLASS_FOR, Class) static_assert(true)
#define DSPMV_INSTANTIATE(function) DSPMV_FOR_EACH_SCALAR(DSPMV_FUNCTION_FOR, function) static_assert(true)

}  // namespace dspmv
