#include "library/session_state.hpp"

namespace dspmv {
namespace library {
namespace {

/// Collective.
Context open_context_on(Connection& connection, const SessionOptions& options) {
  try {
    return open_context(Comm(connection.comm), {options.backend, options.transport, options.gpu, options.device});
  } catch (const SharedError&) {
    close_connection(connection);
    throw;
  }
}

}  // namespace

SessionState::SessionState(MPI_Comm comm, const SessionOptions& options)
    : connection_(open_connection(comm)), context_(open_context_on(*connection_, options)) {
  connection_->on_closing = [this] { context_.transport.reset(); };
}

SessionState::~SessionState() {
  if (context_.transport) connection_->on_closing = [held_until_then = context_.transport->connection()] {};
  connection_->is_abandoned = true;
}

const Context& SessionState::enter() const {
  require_mpi();
  if (!context_.transport) throw SharedError(bad_input("the session has been closed"));
  context_.device->take_over();
  return context_;
}

void SessionState::close() {
  close_connection(*connection_);
}

}  // namespace library

Session::Session(MPI_Comm comm, const SessionOptions& options)
    : state_(std::make_shared<library::SessionState>(comm, options)) {}

std::optional<int> Session::gpu() const {
  return state_->context().gpu;
}

const std::vector<std::string>& Session::notes() const {
  return state_->context().notes;
}

void Session::set_stream(std::optional<CUstream_st*> stream) const {
  state_->context().device->follow_stream(stream);
}

void Session::close() const {
  state_->close();
}

}  // namespace dspmv
