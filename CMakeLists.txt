cmake_minimum_required(VERSION 3.22)
project(dspmv VERSION 0.1.0 LANGUAGES C CXX) # FindHDF5 needs C

option(DSPMV_CUDA "Build the CUDA back end if the toolkit is there" ON)
option(DSPMV_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(DSPMV_WERROR "Treat compiler warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED COMPONENTS CXX)
set(HDF5_PREFER_PARALLEL ON)
find_package(HDF5 REQUIRED COMPONENTS C)
if(NOT HDF5_IS_PARALLEL)
  message(FATAL_ERROR "dspmv needs parallel HDF5 (libhdf5-openmpi-dev), but found a serial one")
endif()
find_package(fmt REQUIRED)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
include(cmake/Cuda.cmake)
include(cmake/Layer.cmake)

# Each layer uses only those above it.
add_subdirectory(src/core)
add_subdirectory(partition)
add_subdirectory(io)
add_subdirectory(src/device)
add_subdirectory(src/dist)
add_subdirectory(src/verify)
add_subdirectory(jobs)

add_executable(dspmv src/main.cpp)
target_link_libraries(dspmv PRIVATE dspmv_jobs dspmv_warnings)

if(DSPMV_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
