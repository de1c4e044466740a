#include "core/watchdog.hpp"

#include <pthread.h>

#include "core/phases.hpp"

namespace dspmv {
namespace {

/// True for a null request.
bool is_complete(MPI_Request& request) {
  int done = 0;
  return MPI_Test(&request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && done != 0;
}

}  // namespace

bool Watchdog::is_possible() {
  int level = MPI_THREAD_SINGLE;
  MPI_Query_thread(&level);
  return level == MPI_THREAD_MULTIPLE;
}

Watchdog::Watchdog(const Comm& comm, double seconds, Alarm alarm) : seconds_(seconds), alarm_(std::move(alarm)) {
  const std::vector<std::string> hosts = comm.all_gather_text(host_name());
  const std::vector<Count> resident = comm.all_gather(host_resident_bytes());
  statuses_.push_back({comm.rank(), hosts[comm.rank()]});
  for (int peer = 0; peer < comm.size(); ++peer) {
    if ((peer == 0) != comm.is_root()) statuses_.push_back({peer, hosts[peer], {.resident_bytes = resident[peer]}});
  }
  lines_.resize(statuses_.size() - 1);

  MPI_Comm_dup(comm.handle(), &handle_);
  MPI_Comm_set_errhandler(handle_, MPI_ERRORS_RETURN);  // a dead peer is then silent, and gets named
  pthread_getcpuclockid(pthread_self(), &main_clock_);
  thread_ = std::thread([this] { watch(); });
}

Watchdog::~Watchdog() {
  leaving_.set_value();
  thread_.join();
  MPI_Comm_free(&handle_);
}

void Watchdog::watch() {
  const std::chrono::duration<double> period(std::min(1.0, seconds_ / 10));
  Heartbeat& own = statuses_.front().heartbeat;
  for (bool is_connected = true; is_connected || !own.is_last;) {
    const Stopwatch lap;
    if (own.is_last) std::this_thread::sleep_for(std::chrono::microseconds(200));
    own.is_last = has_left_.wait_for(period) == std::future_status::ready;
    // A job that was suspended as a whole must not blame that time on anyone.
    const double elapsed = std::min(lap.seconds(), 2 * period.count());

    record_own_heartbeat(elapsed);
    is_connected = false;
    for (std::size_t i = 0; i < lines_.size(); ++i) {
      if (exchange_heartbeats(lines_[i], statuses_[i + 1], elapsed)) is_connected = true;
    }
    judge();
  }
}

void Watchdog::record_own_heartbeat(double elapsed) {
  timespec used{};
  const bool has_clock = clock_gettime(main_clock_, &used) == 0;
  const Count nanoseconds = (used.tv_sec * 1'000'000'000) + used.tv_nsec;
  const bool has_run = std::exchange(main_nanoseconds_, nanoseconds) != nanoseconds || !has_clock;
  const std::uint64_t waits = Waiting::so_far();
  const bool has_moved_on = std::exchange(waits_, waits) != waits;

  Heartbeat& own = statuses_.front().heartbeat;
  own.wait = Waiting::now();
  own.idle_seconds = has_moved_on || (has_run && own.wait == Wait::none) ? 0 : own.idle_seconds + elapsed;
  own.resident_bytes = host_resident_bytes();
}

bool Watchdog::exchange_heartbeats(Line& line, RankStatus& peer, double elapsed) {
  if (is_complete(line.sending) && !line.outgoing.is_last) {
    line.outgoing = statuses_.front().heartbeat;
    MPI_Isend(&line.outgoing, sizeof(Heartbeat), MPI_BYTE, peer.rank, 0, handle_, &line.sending);
  }
  peer.silent_seconds += elapsed;
  while (!peer.heartbeat.is_last) {
    if (line.receiving == MPI_REQUEST_NULL) {
      MPI_Irecv(&line.incoming, sizeof(Heartbeat), MPI_BYTE, peer.rank, 0, handle_, &line.receiving);
    }
    if (!is_complete(line.receiving)) break;
    peer.heartbeat = line.incoming;
    peer.silent_seconds = 0;
  }
  return !peer.heartbeat.is_last || !line.outgoing.is_last || line.sending != MPI_REQUEST_NULL;
}

void Watchdog::judge() const {
  // Of those that see the same stall, the lowest rank gets the time to be the only one to speak.
  const int rank = statuses_.front().rank;
  const double head_start = 2.0 * std::min(rank, 2);
  std::optional<std::string> stall = find_stalled_rank(statuses_, seconds_ + head_start);
  if (!stall && rank == 0) stall = find_standstill(statuses_, seconds_);
  if (stall) alarm_(*stall);
}

}  // namespace dspmv
