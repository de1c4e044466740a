# Sets DSPMV_HAS_MUMPS and makes the target dspmv_mumps, or says what a build without it lacks. MUMPS must be the
# parallel one, built with the same MPI, and shared, so that it brings its own BLAS and Fortran libraries.
set(DSPMV_HAS_MUMPS OFF)
if(DSPMV_MUMPS)
  find_path(MUMPS_INCLUDE_DIR dmumps_c.h PATH_SUFFIXES MUMPS mumps)
  find_library(MUMPS_REAL_LIBRARY libdmumps.so)
  find_library(MUMPS_COMPLEX_LIBRARY libzmumps.so)
  if(MUMPS_INCLUDE_DIR AND MUMPS_REAL_LIBRARY AND MUMPS_COMPLEX_LIBRARY)
    set(DSPMV_HAS_MUMPS ON)
    add_library(dspmv_mumps INTERFACE)
    target_include_directories(dspmv_mumps SYSTEM INTERFACE ${MUMPS_INCLUDE_DIR})
    target_link_libraries(dspmv_mumps INTERFACE ${MUMPS_REAL_LIBRARY} ${MUMPS_COMPLEX_LIBRARY})
  else()
    message(NOTICE "dspmv: MUMPS was not found, so this build solves linear systems only by iterating.\n"
                   "       For the direct method, install libmumps-dev and libopenblas0-pthread, and build again.")
  endif()
endif()
