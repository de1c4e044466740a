#pragma once

// OpenCL 1.2, by its C++ bindings.

#include <string_view>

#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#include <CL/opencl.hpp>

namespace dspmv::opencl {

/// Throws unless the status is CL_SUCCESS.
void check(cl_int status, std::string_view doing);

/// Of a call that reports its status through its last argument.
template <typename Object, typename... Arguments>
Object create(std::string_view doing, Arguments&&... arguments) {
  cl_int status = CL_SUCCESS;
  Object object(std::forward<Arguments>(arguments)..., &status);
  check(status, doing);
  return object;
}

}  // namespace dspmv::opencl
