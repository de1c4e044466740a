#pragma once

// DSPMV_PORTABLE marks the small functions that the back ends share. DSPMV_ON_DEVICE marks code that
// each compiles for its own processor alone.
#ifdef __CUDACC__
#define DSPMV_PORTABLE __host__ __device__
#define DSPMV_ON_DEVICE __device__
#else
#define DSPMV_PORTABLE
#define DSPMV_ON_DEVICE
#endif
