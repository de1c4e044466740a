#pragma once

// Freeing a communicator of MPI or NCCL, or an instance of MUMPS, is collective, but a rank may destroy a session or a
// factorisation at any time. So the connections outlive their owners, until a moment that all their ranks share.

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>

#include "core/comm.hpp"

namespace dspmv {

struct Connection {
  MPI_Comm comm = MPI_COMM_NULL;  ///< Keeps its messages apart from all others. Null once it is closed.
  std::uint64_t id = 0;           ///< Tells it from others between the same ranks.

  /// All ranks call it together and then destroy it, so it may also hold what they must let go of together.
  std::function<void()> on_closing;

  std::atomic<bool> is_abandoned = false;  ///< By its owner. MPI_Finalize closes it at the latest.
};

/// Throws unless MPI is running.
void require_mpi();

/// Collective. It also closes the connections between the same ranks that all of them have abandoned.
std::shared_ptr<Connection> open_connection(MPI_Comm comm);

/// Collective.
void close_connection(Connection& connection);

}  // namespace dspmv
