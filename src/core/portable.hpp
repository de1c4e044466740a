#pragma once

// Marks the small functions that the CPU and the CUDA back end share.
#ifdef __CUDACC__
#define DSPMV_PORTABLE __host__ __device__
#else
#define DSPMV_PORTABLE
#endif
