# A project of its own: cmake -S examples -B /tmp/examples -DCMAKE_PREFIX_PATH=PREFIX
cmake_minimum_required(VERSION 3.22)
project(dspmv_examples LANGUAGES CXX)

if(NOT TARGET dspmv::dspmv)
  find_package(dspmv 0.1 REQUIRED)
endif()

add_executable(own_rows own_rows.cpp)
target_link_libraries(own_rows PRIVATE dspmv::dspmv)

add_executable(own_operator own_operator.cpp)
target_link_libraries(own_operator PRIVATE dspmv::dspmv)

add_executable(complex_rows complex_rows.cpp)
target_link_libraries(complex_rows PRIVATE dspmv::dspmv)

add_executable(heat_steps heat_steps.cpp)
target_link_libraries(heat_steps PRIVATE dspmv::dspmv)

find_package(CUDAToolkit QUIET)
if(CUDAToolkit_FOUND)
  add_executable(rows_on_gpu rows_on_gpu.cpp)
  target_link_libraries(rows_on_gpu PRIVATE dspmv::dspmv CUDA::cudart_static)
endif()
