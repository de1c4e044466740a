#pragma once

namespace dspmv {

/// Steers Open MPI, HDF5 and libarchive around their traps. A program calls it before MPI starts.
void prepare_io_libraries();

}  // namespace dspmv
