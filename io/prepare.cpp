#include "io/prepare.hpp"

#include <clocale>
#include <cstdlib>

#include <hdf5.h>

namespace dspmv {

void prepare_io_libraries() {
  // We use no shared file pointers. Open MPI 4's support for them writes beside every file that is opened,
  // and overflows a buffer on a path of 250 characters.
  setenv("OMPI_MCA_sharedfp", "^lockedfile,sm", 0);  // NOLINT(concurrency-mt-unsafe): there is one thread

  // libarchive spells the names in a zip file for the locale, and the default one has only ASCII.
  std::setlocale(LC_CTYPE, "C.UTF-8");  // NOLINT(concurrency-mt-unsafe)

  // HDF5's shutdown crashes on a file whose closing failed, as on a full disk. We close every file ourselves, and if
  // HDF5 starts first it does not hook that shutdown to MPI_Finalize.
  H5dont_atexit();
  H5open();
}

}  // namespace dspmv
