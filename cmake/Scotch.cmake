# Makes the target dspmv_scotch, from PT-Scotch 7. Debian keeps the build with 64-bit numbers in a folder of its own,
# under the same library names as the other, so only static linking is sure to get the one that matches the header.
find_path(SCOTCH_INCLUDE_DIR ptscotch.h PATH_SUFFIXES scotch-int64 scotch REQUIRED)
get_filename_component(scotch_flavour ${SCOTCH_INCLUDE_DIR} NAME)

add_library(dspmv_scotch INTERFACE)
target_include_directories(dspmv_scotch SYSTEM INTERFACE ${SCOTCH_INCLUDE_DIR})
foreach(part ptscotch scotch)
  find_library(SCOTCH_${part}_LIBRARY NAMES lib${part}.a ${part} PATH_SUFFIXES ${scotch_flavour} REQUIRED)
  target_link_libraries(dspmv_scotch INTERFACE ${SCOTCH_${part}_LIBRARY})
endforeach()
# MUMPS may load a Scotch with 32-bit numbers, whose calls must not reach this one.
target_link_options(dspmv_scotch INTERFACE LINKER:--exclude-libs,libptscotch.a:libscotch.a)
target_link_libraries(dspmv_scotch INTERFACE MPI::MPI_CXX Threads::Threads)
