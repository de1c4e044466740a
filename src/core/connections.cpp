#include "core/connections.hpp"

#include <mutex>

namespace dspmv {
namespace {

/// The open connections, oldest first. Opening is collective, so all ranks have theirs in the same order.
class Registry {
 public:
  /// It is never destroyed, since a session may be a static object too.
  static Registry& instance() {
    static auto* const registry = new Registry();
    return *registry;
  }

  /// Returns a number that this process has not given out before.
  std::uint64_t add(std::shared_ptr<Connection> connection) {
    const std::scoped_lock lock(mutex_);
    open_.push_back(std::move(connection));
    return ++added_;
  }

  void remove(const Connection& connection) {
    const std::scoped_lock lock(mutex_);
    std::erase_if(open_, [&](const std::shared_ptr<Connection>& other) { return other.get() == &connection; });
  }

  std::vector<std::shared_ptr<Connection>> all() {
    const std::scoped_lock lock(mutex_);
    return open_;
  }

 private:
  /// MPI_Finalize begins by deleting the attributes of MPI_COMM_SELF.
  Registry() {
    const auto close_all = [](MPI_Comm /*self*/, int /*key*/, void* /*value*/, void* /*state*/) -> int {
      for (const std::shared_ptr<Connection>& connection : instance().all()) close_connection(*connection);
      return MPI_SUCCESS;
    };
    int key = 0;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, close_all, &key, nullptr);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, nullptr);
  }

  std::mutex mutex_;
  std::vector<std::shared_ptr<Connection>> open_;
  std::uint64_t added_ = 0;
};

/// Collective.
void close_abandoned(const Comm& comm) {
  std::vector<std::shared_ptr<Connection>> candidates = Registry::instance().all();
  std::erase_if(candidates, [&](const std::shared_ptr<Connection>& connection) {
    int likeness = MPI_UNEQUAL;
    if (connection->is_abandoned) MPI_Comm_compare(connection->comm, comm.handle(), &likeness);
    return likeness != MPI_CONGRUENT;
  });
  std::vector<std::uint64_t> ids(candidates.size());
  std::ranges::transform(candidates, ids.begin(), &Connection::id);
  ids = comm.concatenate(ids);
  for (const std::shared_ptr<Connection>& connection : candidates) {
    if (std::ranges::count(ids, connection->id) == comm.size()) close_connection(*connection);
  }
}

}  // namespace

void require_mpi() {
  int has_begun = 0;
  int has_ended = 0;
  MPI_Initialized(&has_begun);
  MPI_Finalized(&has_ended);
  if (has_begun == 0 || has_ended != 0) throw bad_input("dspmv must be called between MPI_Init and MPI_Finalize");
}

std::shared_ptr<Connection> open_connection(MPI_Comm comm) {
  require_mpi();
  if (comm == MPI_COMM_NULL) throw bad_input("a Session needs a communicator that this rank is in, not MPI_COMM_NULL");
  auto connection = std::make_shared<Connection>();
  MPI_Comm_dup(comm, &connection->comm);
  MPI_Comm_set_errhandler(connection->comm, MPI_ERRORS_ARE_FATAL);  // we test no status of MPI
  const Comm duplicate(connection->comm);
  connection->id = duplicate.broadcast(Registry::instance().add(connection));
  close_abandoned(duplicate);
  return connection;
}

void close_connection(Connection& connection) {
  if (connection.comm == MPI_COMM_NULL) return;
  if (connection.on_closing) std::exchange(connection.on_closing, {})();
  MPI_Comm_free(&connection.comm);
  Registry::instance().remove(connection);
}

}  // namespace dspmv
