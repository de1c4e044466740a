add_library(dspmv_library SHARED)
dspmv_sources(dspmv_library)
add_library(dspmv::dspmv ALIAS dspmv_library)
target_compile_features(dspmv_library PUBLIC cxx_std_20)
target_include_directories(dspmv_library PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(dspmv_library PUBLIC MPI::MPI_CXX PRIVATE dspmv_problems dspmv_warnings)

# Only what the public headers name is exported, so a user's own fmt, Eigen or CUDA runtime cannot clash with ours.
target_link_options(dspmv_library PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(dspmv_library PROPERTIES OUTPUT_NAME dspmv EXPORT_NAME dspmv CXX_VISIBILITY_PRESET hidden)

# Raise it when the binary interface changes, as it does with the layout of a public struct. Release 0.1.0 had "0.1".
set(binary_interface 1)
set_target_properties(dspmv_library PROPERTIES
  SOVERSION ${binary_interface} VERSION ${binary_interface}.${PROJECT_VERSION})
