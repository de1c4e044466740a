#include "jobs/cli/version.hpp"

#include "core/comm.hpp"
#include "device/context.hpp"
#include "dspmv_commit.h"
#include "io/hdf5/library.hpp"
#include "partition/graph/graph.hpp"
#include "solvers/direct/mumps.hpp"

namespace dspmv {

std::string version() {
  return DSPMV_VERSION;
}

std::string commit() {
  return DSPMV_COMMIT;
}

std::string describe_build() {
  std::string text = "dspmv " + version();
  const auto add = [&](std::string_view name, std::string_view value) {
    text += fmt::format("\n{:<13} {}", name, value);
  };
  add("commit", commit());
  add("build", DSPMV_BUILD);
  add("back ends", DSPMV_BACKENDS);
  add("transports", DSPMV_TRANSPORTS);
  add("mpi", mpi_version());
  add("hdf5", hdf5::library_version());
  add("scotch", scotch_version());
  add("mumps", mumps_version().empty() ? "none, so no direct method" : mumps_version());
  for (const auto& [name, number] : linked_library_versions()) add(name, number);
  return text;
}

}  // namespace dspmv
