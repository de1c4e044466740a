#pragma once

// The toolkit's libraries, and what the back end calls of them.

#include <cusolverDn.h>
#include <cusparse.h>

#include "device/cuda/shared_library.hpp"

namespace dspmv::cuda {

inline SharedLibrary cusolver("cusolver", CUSOLVER_VER_MAJOR, CUSOLVER_VER_MINOR, CUSOLVER_VER_PATCH);
inline SharedLibrary cusparse("cusparse", CUSPARSE_VER_MAJOR, CUSPARSE_VER_MINOR, CUSPARSE_VER_PATCH);

// NOLINTBEGIN(readability-identifier-naming)
DSPMV_IMPORT(cusolver, cusolverDnCreate);
DSPMV_IMPORT(cusolver, cusolverDnCreateSyevjInfo);
DSPMV_IMPORT(cusolver, cusolverDnDestroy);
DSPMV_IMPORT(cusolver, cusolverDnDestroySyevjInfo);
DSPMV_IMPORT(cusolver, cusolverDnDsyevj);
DSPMV_IMPORT(cusolver, cusolverDnDsyevj_bufferSize);
DSPMV_IMPORT(cusolver, cusolverDnSetStream);
DSPMV_IMPORT(cusolver, cusolverDnXsyevjGetSweeps);
DSPMV_IMPORT(cusolver, cusolverDnXsyevjSetMaxSweeps);
DSPMV_IMPORT(cusolver, cusolverDnXsyevjSetTolerance);
DSPMV_IMPORT(cusolver, cusolverDnZheevj);
DSPMV_IMPORT(cusolver, cusolverDnZheevj_bufferSize);
DSPMV_IMPORT(cusolver, cusolverGetProperty);

DSPMV_IMPORT(cusparse, cusparseGetProperty);
// NOLINTEND(readability-identifier-naming)

}  // namespace dspmv::cuda
