# Sets DSPMV_HAS_OPENCL, and says what a build without it lacks.
set(DSPMV_HAS_OPENCL OFF)
if(DSPMV_OPENCL)
  find_package(OpenCL 1.2 QUIET)
  find_path(OPENCL_BINDINGS_INCLUDE_DIR CL/opencl.hpp HINTS ${OpenCL_INCLUDE_DIRS})
  if(OpenCL_FOUND AND OPENCL_BINDINGS_INCLUDE_DIR)
    set(DSPMV_HAS_OPENCL ON)
  else()
    message(NOTICE "dspmv: OpenCL or its C++ bindings were not found, so this build has no OpenCL back end.\n"
                   "       For AMD and Intel GPUs, install ocl-icd-opencl-dev, and build again.")
  endif()
endif()
