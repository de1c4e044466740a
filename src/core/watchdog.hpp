#pragma once

#include <ctime>
#include <functional>
#include <future>
#include <thread>
#include <vector>

#include "core/comm.hpp"
#include "core/stall.hpp"

namespace dspmv {

/// A thread on each rank that notices a stall while the main thread cannot. Rank 0 trades heartbeats with the others.
class Watchdog {
 public:
  /// Is called on the watchdog's thread, and must end the process.
  using Alarm = std::function<void(const std::string& stall)>;

  /// Whether MPI lets a second thread call it.
  static bool is_possible();

  /// Collective, as is the destructor. It watches the thread that makes it.
  Watchdog(const Comm& comm, double seconds, Alarm alarm);
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;
  ~Watchdog();

 private:
  /// One message each way may be in flight.
  struct Line {
    Heartbeat incoming;
    Heartbeat outgoing;
    MPI_Request receiving = MPI_REQUEST_NULL;
    MPI_Request sending = MPI_REQUEST_NULL;
  };

  void watch();
  void record_own_heartbeat(double elapsed);

  /// Returns false once both sides have sent their last.
  bool exchange_heartbeats(Line& line, RankStatus& peer, double elapsed);
  void judge() const;

  double seconds_;
  Alarm alarm_;
  MPI_Comm handle_ = MPI_COMM_NULL;
  std::vector<RankStatus> statuses_;  ///< This rank's, and then one for each line.
  std::vector<Line> lines_;

  clockid_t main_clock_{};
  Count main_nanoseconds_ = 0;
  std::uint64_t waits_ = 0;

  std::promise<void> leaving_;
  std::future<void> has_left_ = leaving_.get_future();
  std::thread thread_;
};

}  // namespace dspmv
