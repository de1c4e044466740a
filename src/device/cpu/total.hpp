#pragma once

#include "core/scalar.hpp"

namespace dspmv::cpu {

/// Adds up the partial sums of something long. In a double, the roundings of many equal parts would all go one way.
template <Scalar T>
using Total = std::conditional_t<is_complex<T>, Complex<long double>, long double>;

}  // namespace dspmv::cpu
