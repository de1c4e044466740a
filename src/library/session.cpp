#include "library/ranks.hpp"

namespace dspmv {
namespace library {
namespace {

bool mpi_is_running() {
  int has_begun = 0;
  int has_ended = 0;
  MPI_Initialized(&has_begun);
  MPI_Finalized(&has_ended);
  return has_begun != 0 && has_ended == 0;
}

void require_mpi() {
  if (!mpi_is_running()) throw bad_input("dspmv must be called between MPI_Init and MPI_Finalize");
}

}  // namespace

Ranks::Duplicate::Duplicate(MPI_Comm comm) {
  require_mpi();
  if (comm == MPI_COMM_NULL) throw bad_input("a Session needs a communicator that this rank is in, not MPI_COMM_NULL");
  MPI_Comm_dup(comm, &handle);
  MPI_Comm_set_errhandler(handle, MPI_ERRORS_ARE_FATAL);  // we test no status of MPI
}

Ranks::Duplicate::~Duplicate() {
  if (mpi_is_running()) MPI_Comm_free(&handle);
}

Ranks::Ranks(MPI_Comm comm, const SessionOptions& options)
    : duplicate_(comm),
      context_(open_context(Comm(duplicate_.handle), options.backend, options.transport, default_nccl_patience,
                            options.gpu)) {}

const Context& Ranks::enter() const {
  require_mpi();
  context_.device->take_over();
  return context_;
}

}  // namespace library

Session::Session(MPI_Comm comm, const SessionOptions& options)
    : state_(std::make_shared<library::Ranks>(comm, options)) {}

std::optional<int> Session::gpu() const {
  return state_->context().gpu;
}

const std::vector<std::string>& Session::notes() const {
  return state_->context().notes;
}

}  // namespace dspmv
