#pragma once

// Freeing a communicator of MPI or NCCL is collective, but a rank may destroy its session at any time. So the
// connections outlive their sessions, until a moment that all their ranks share.

#include <atomic>
#include <cstdint>
#include <memory>

#include "device/context.hpp"

namespace dspmv::library {

struct Connection {
  MPI_Comm comm = MPI_COMM_NULL;           ///< Keeps our messages apart from the user's. Null once it is closed.
  std::uint64_t id = 0;                    ///< Tells it from others between the same ranks.
  std::shared_ptr<void> of_transport;      ///< What the transport shares with other ranks.
  Context* context = nullptr;              ///< That uses it, until its session is gone.
  std::atomic<bool> is_abandoned = false;  ///< By its session. MPI_Finalize closes it at the latest.
};

/// Throws unless MPI is running.
void require_mpi();

/// Collective. It also closes the connections between the same ranks that all of them have abandoned.
std::shared_ptr<Connection> open_connection(MPI_Comm comm);

/// Collective.
void close_connection(Connection& connection);

}  // namespace dspmv::library
