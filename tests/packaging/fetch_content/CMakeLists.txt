# A user's project that builds the library along with itself.
cmake_minimum_required(VERSION 3.22)
project(user LANGUAGES CXX)

include(FetchContent)
FetchContent_Declare(dspmv SOURCE_DIR ${CMAKE_CURRENT_SOURCE_DIR}/../../..)
FetchContent_MakeAvailable(dspmv)
add_subdirectory(${dspmv_SOURCE_DIR}/examples examples)
