#pragma once

namespace dspmv {

/// Steers Open MPI and HDF5 around two crashes. A program calls it before MPI starts.
void prepare_io_libraries();

}  // namespace dspmv
