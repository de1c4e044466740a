include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

# What is installed finds its libraries where the build did, and CUDA's also where NVIDIA's packages put them.
set(search_path ${CMAKE_INSTALL_RPATH})
if(DSPMV_HAS_CUDA)
  list(APPEND search_path ${CUDAToolkit_LIBRARY_DIR}
                          /usr/local/cuda-${CUDAToolkit_VERSION_MAJOR}/lib64 /usr/local/cuda/lib64)
endif()
set_target_properties(dspmv_library PROPERTIES INSTALL_RPATH "${search_path}" INSTALL_RPATH_USE_LINK_PATH ON)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/dspmv)
install(TARGETS dspmv_library EXPORT dspmv INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/dspmv TYPE INCLUDE)
install(EXPORT dspmv FILE dspmvTargets.cmake NAMESPACE dspmv:: DESTINATION ${package_folder})
write_basic_package_version_file(dspmvConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/dspmvConfig.cmake ${PROJECT_BINARY_DIR}/dspmvConfigVersion.cmake DESTINATION ${package_folder})
if(NOT DSPMV_PROGRAM)
  return()
endif()

set_target_properties(dspmv PROPERTIES INSTALL_RPATH "${search_path}" INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS dspmv)
install(DIRECTORY slurm DESTINATION ${CMAKE_INSTALL_DATADIR}/dspmv USE_SOURCE_PERMISSIONS PATTERN __pycache__ EXCLUDE)
add_dependencies(dspmv dspmv_man_page) # so that whoever has built the program can install it
install(FILES ${PROJECT_BINARY_DIR}/dspmv.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES CHANGELOG.md README.md TYPE DOC)
install(DIRECTORY docs examples TYPE DOC PATTERN *.in EXCLUDE PATTERN .* EXCLUDE)
