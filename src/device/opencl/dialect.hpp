#pragma once

// An algorithm that all back ends share is written once, in C++ that becomes OpenCL C by a few replacements. That holds
// for the body of each DSPMV_STEP, and for the headers that src/device/CMakeLists.txt lists as portable. They keep to
// what C has, and besides they may use:
//
// - templates over T, its wide type V, and Lanes, since each program is compiled for one T
// - named casts, `auto` before one, Type{...}, enum classes, constexpr, and View
// - a lambda as the argument of `bisect`, or of a member of Lanes
// - a reference that is named `self`. Every pointer is to device memory.
//
// Of a struct only the data members count, without their defaults. A complex number is a vector of two, for which
// `product_of` and `is_zero` take the place of * and ==. kernels/scalars.cl and kernels/steps.cl define the rest.

#include <string>
#include <string_view>

namespace dspmv::opencl {

std::string to_opencl_c(std::string_view portable_cpp);

}  // namespace dspmv::opencl
