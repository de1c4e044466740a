// Takes the place of mumps.cpp in a build without MUMPS.

#include "solvers/direct/mumps.hpp"

namespace dspmv {

template <WideScalar V>
// NOLINTNEXTLINE(performance-unnecessary-value-param): the real one keeps it
std::unique_ptr<Mumps<V>> open_mumps(const Comm& /*comm*/, MumpsMatrix<V> /*matrix*/) {
  throw SharedError(
      bad_input("the direct method needs MUMPS, and this dspmv was built without it; install libmumps-dev, or "
                "mumps-mpi from conda-forge, and build again with DSPMV_MUMPS=ON"));
}

std::string mumps_version() {
  return {};
}

DSPMV_INSTANTIATE_WIDE(open_mumps);

}  // namespace dspmv
