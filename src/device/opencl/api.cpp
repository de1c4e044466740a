#include "device/opencl/api.hpp"

#include "core/error.hpp"

namespace dspmv::opencl {

void check(cl_int status, std::string_view doing) {
  if (status == CL_SUCCESS) return;
  // A driver may take the memory of a buffer only at its first use, so any call can find that there is none.
  if (status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY) {
    throw Blame::this_rank(
        fmt::format("out of memory on the OpenCL device while {}; use more devices, --precision f32, or "
                    "for spgemm a lower --memory",
                    doing));
  }
  throw Blame::this_rank(fmt::format("OpenCL gave the error {} while {}", status, doing));
}

}  // namespace dspmv::opencl
