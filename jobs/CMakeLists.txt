dspmv_layer(jobs EXCEPT ^manual/
  USES dspmv_baselines dspmv_graph dspmv_model dspmv_problems dspmv_verify nlohmann_json::nlohmann_json)
target_link_libraries(dspmv_jobs PRIVATE CLI11::CLI11)

# The man page and the manual's tables are made from the definitions of the options.
add_executable(dspmv_manual)
dspmv_sources(dspmv_manual FOLDERS manual)
target_link_libraries(dspmv_manual PRIVATE dspmv_jobs dspmv_warnings)
set_target_properties(dspmv_manual PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_custom_command(OUTPUT ${PROJECT_BINARY_DIR}/dspmv.1
  COMMAND dspmv_manual man ${PROJECT_SOURCE_DIR}/docs/dspmv.1.in ${PROJECT_BINARY_DIR}/dspmv.1
  DEPENDS dspmv_manual ${PROJECT_SOURCE_DIR}/docs/dspmv.1.in VERBATIM)
add_custom_target(dspmv_man_page DEPENDS ${PROJECT_BINARY_DIR}/dspmv.1)
add_custom_target(dspmv_usage_tables
  COMMAND dspmv_manual tables usage.md usage.md WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/docs VERBATIM)

# What --version says.
add_custom_target(dspmv_commit
  COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DHEADER=${CMAKE_CURRENT_BINARY_DIR}/dspmv_commit.h
          -P ${PROJECT_SOURCE_DIR}/cmake/WriteCommit.cmake
  BYPRODUCTS dspmv_commit.h VERBATIM)
add_dependencies(dspmv_jobs dspmv_commit)
set(backends cpu)
if(DSPMV_HAS_CUDA)
  list(TRANSFORM CMAKE_CUDA_ARCHITECTURES REPLACE "^([0-9]+[a-z]?)$" "sm_\\1, PTX \\1" OUTPUT_VARIABLE cards)
  list(TRANSFORM cards REPLACE "^(.+)-real$" "sm_\\1")
  list(TRANSFORM cards REPLACE "^(.+)-virtual$" "PTX \\1")
  list(JOIN cards ", " cards)
  set(backends "cpu, cuda (${cards})")
endif()
if(DSPMV_HAS_OPENCL)
  string(APPEND backends ", opencl")
endif()
set(transports mpi)
if(DSPMV_HAS_NCCL)
  set(transports "mpi, nccl")
endif()
set_property(SOURCE cli/version.cpp PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
set_property(SOURCE cli/version.cpp PROPERTY INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})
set_property(SOURCE cli/version.cpp PROPERTY COMPILE_DEFINITIONS
  DSPMV_VERSION="${PROJECT_VERSION}" DSPMV_BACKENDS="${backends}" DSPMV_TRANSPORTS="${transports}"
  DSPMV_BUILD="$<CONFIG>, ${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}")
