# Sets DSPMV_HAS_CUDA and DSPMV_HAS_NCCL, and says what a build without them lacks.
set(DSPMV_HAS_CUDA OFF)
set(DSPMV_HAS_NCCL OFF)

if(DSPMV_CUDA)
  find_package(CUDAToolkit 12.4 QUIET) # the first with cusparseSpMV_preprocess
endif()
if(NOT DSPMV_CUDA)
  message(NOTICE "dspmv: DSPMV_CUDA is off, so this build has no CUDA back end.")
  return()
elseif(NOT CUDAToolkit_FOUND OR NOT CUDAToolkit_NVCC_EXECUTABLE)
  message(NOTICE "dspmv: no CUDA toolkit 12.4 or later was found, so this build has no CUDA back end.\n"
                 "       For NVIDIA GPUs, install it, put nvcc on the PATH, and build again.")
  return()
endif()

set(DSPMV_HAS_CUDA ON)
if(NOT CMAKE_CUDA_COMPILER)
  set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE})
endif()
if(NOT CMAKE_CUDA_ARCHITECTURES)
  set(CMAKE_CUDA_ARCHITECTURES "$ENV{CUDAARCHS}")
endif()
# The kernels need sm_80, and a parent project may have taken nvcc's default, which is older.
list(FILTER CMAKE_CUDA_ARCHITECTURES EXCLUDE REGEX "^[1-7][0-9](-|$)")
if(NOT CMAKE_CUDA_ARCHITECTURES)
  # 90 brings PTX for newer cards, but a driver that is older than the toolkit refuses it.
  set(CMAKE_CUDA_ARCHITECTURES 80-real 90)
  if(CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.8)
    list(APPEND CMAKE_CUDA_ARCHITECTURES 100-real 120-real)
  endif()
endif()
enable_language(CUDA)
set(CMAKE_CUDA_RUNTIME_LIBRARY Static)
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_CUDA_EXTENSIONS OFF)
set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20) # CMake before 3.25.2 does not know that nvcc has it

find_path(NCCL_INCLUDE_DIR nccl.h HINTS ${CUDAToolkit_INCLUDE_DIRS} ENV NCCL_ROOT PATH_SUFFIXES include)
find_library(NCCL_LIBRARY nccl HINTS ${CUDAToolkit_LIBRARY_DIR} ENV NCCL_ROOT PATH_SUFFIXES lib)
if(NCCL_INCLUDE_DIR AND NCCL_LIBRARY)
  set(DSPMV_HAS_NCCL ON)
  add_library(NCCL::NCCL UNKNOWN IMPORTED)
  set_target_properties(NCCL::NCCL PROPERTIES IMPORTED_LOCATION ${NCCL_LIBRARY}
                                              INTERFACE_INCLUDE_DIRECTORIES ${NCCL_INCLUDE_DIR})
else()
  message(NOTICE "dspmv: NCCL was not found, so halos will go through the host by MPI.\n"
                 "       Install libnccl-dev, or set NCCL_ROOT, and build again.")
endif()

# dspmv_load_late(TARGET LIBRARY...) gives the target the headers of these libraries, and lets dlopen find them.
function(dspmv_load_late target)
  foreach(library IN LISTS ARGN)
    target_include_directories(${target} SYSTEM PRIVATE $<TARGET_PROPERTY:${library},INTERFACE_INCLUDE_DIRECTORIES>)
    get_target_property(file ${library} IMPORTED_LOCATION)
    get_filename_component(folder ${file} DIRECTORY)
    if(NOT folder IN_LIST CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES)
      target_link_options(${target} INTERFACE LINKER:-rpath,${folder})
    endif()
  endforeach()
endfunction()
