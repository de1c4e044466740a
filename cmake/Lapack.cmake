# Makes the target dspmv_lapack. It links the generic names, so the system chooses the BLAS at run time.
find_path(LAPACKE_INCLUDE_DIR lapacke.h REQUIRED)
find_library(LAPACKE_LIBRARY lapacke REQUIRED)
find_library(BLAS_LIBRARY blas REQUIRED)
add_library(dspmv_lapack INTERFACE)
target_include_directories(dspmv_lapack SYSTEM INTERFACE ${LAPACKE_INCLUDE_DIR})
target_link_libraries(dspmv_lapack INTERFACE ${LAPACKE_LIBRARY} ${BLAS_LIBRARY})
