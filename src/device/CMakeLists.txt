dspmv_layer(device EXCEPT "^(baselines|cuda|opencl)/" USES dspmv_partition)
target_link_libraries(dspmv_device PRIVATE Eigen3::Eigen)
# Otherwise the speed of the CPU's shortest loops varies by a third with where the linker happens to put them.
target_compile_options(dspmv_device PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-falign-loops=64>")

if(DSPMV_HAS_CUDA)
  dspmv_sources(dspmv_device FOLDERS cuda cuda/sell cuda/spgemm cuda/spmv cuda/sweep EXCEPT "/(nccl|no)_")

  # CUDA loads all of a file's kernels when the first one runs. The formats have the most, so they are compiled once for
  # each field, and a job does not wait for those of the other.
  file(GLOB formats RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} cuda/sell/*.cu cuda/spmv/*.cu cuda/sweep/*.cu)
  foreach(real IN LISTS formats)
    set(complex ${CMAKE_CURRENT_BINARY_DIR}/complex/${real})
    file(CONFIGURE OUTPUT ${complex} CONTENT "#include \"device/${real}\"\n")
    target_sources(dspmv_device PRIVATE ${complex})
    set_source_files_properties(${real} PROPERTIES COMPILE_DEFINITIONS DSPMV_COMPILED_TYPES=DSPMV_FOR_EACH_REAL)
    set_source_files_properties(${complex} PROPERTIES COMPILE_DEFINITIONS DSPMV_COMPILED_TYPES=DSPMV_FOR_EACH_COMPLEX
                                                      SKIP_UNITY_BUILD_INCLUSION ON)
  endforeach()

  target_compile_options(dspmv_device PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda>")
  # The driver and the other libraries are loaded when they are needed, so the program starts without them.
  target_link_libraries(dspmv_device PRIVATE CUDA::cudart_static ${CMAKE_DL_LIBS})
  dspmv_load_late(dspmv_device CUDA::cusolver CUDA::cusparse)
else()
  target_sources(dspmv_device PRIVATE cuda/no_cuda.cpp)
endif()

if(DSPMV_HAS_NCCL)
  target_sources(dspmv_device PRIVATE cuda/nccl_connection.cpp cuda/nccl_transport.cpp)
  dspmv_load_late(dspmv_device NCCL::NCCL)
else()
  target_sources(dspmv_device PRIVATE cuda/no_nccl.cpp)
endif()

if(DSPMV_HAS_OPENCL)
  dspmv_sources(dspmv_device FOLDERS opencl opencl/operations EXCEPT /no_)
  target_include_directories(dspmv_device SYSTEM PUBLIC ${OPENCL_BINDINGS_INCLUDE_DIR})
  target_link_libraries(dspmv_device PUBLIC OpenCL::OpenCL)

  # These headers are also compiled as OpenCL C, each after those that it needs. See opencl/dialect.hpp.
  set(portable ../core/splitmix.hpp ../core/hash_key.hpp projection.hpp scalar_instruction.hpp
      csr/view.hpp csr/indices.hpp csr/stretches.hpp sell/layout.hpp sell/totals.hpp sell/common_codes.hpp
      sell/lane_assignment.hpp sell/encoder.hpp sell/survey.hpp sell/writer.hpp multigrid/rows.hpp multigrid/scales.hpp)
  file(GLOB kernels CONFIGURE_DEPENDS opencl/kernels/*.cl)
  set(embed ${PROJECT_SOURCE_DIR}/cmake/EmbedSources.cmake)
  set(embedded ${CMAKE_CURRENT_BINARY_DIR}/opencl_sources.cpp)
  add_custom_command(OUTPUT ${embedded}
    COMMAND ${CMAKE_COMMAND} -DOUTPUT=${embedded} "-DKERNELS=${kernels}" "-DHEADERS=${portable}" -P ${embed}
    DEPENDS ${embed} ${kernels} ${portable} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} VERBATIM)
  target_sources(dspmv_device PRIVATE ${embedded})
else()
  target_sources(dspmv_device PRIVATE opencl/no_opencl.cpp opencl/selection.cpp)
endif()

if(DSPMV_PROGRAM)
  add_subdirectory(baselines)
endif()
