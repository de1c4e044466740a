#pragma once

#include <mutex>
#include <optional>

#include "core/watchdog.hpp"
#include "jobs/cli/command_line.hpp"
#include "jobs/runtime/run.hpp"

namespace dspmv {

/// One command, from its words to its exit status. The destructor is collective.
class Program {
 public:
  /// `clock` has been running since the launch.
  Program(const Comm& comm, Command command, Console console, PhaseClock clock = {});

  /// Collective. Every fault that the ranks can agree on ends here, with one message and a report.
  /// Any other exception passes through; see below.
  Status run();

  /// An exception on one rank alone must not unwind: closing a file or a communicator would wait for the other ranks.
  /// After this call, one that any thread leaves uncaught gets a message and a report, and kills all ranks.
  void abandon_on_terminate();

 private:
  void execute();
  void run_job(const Job& job, double stall_timeout);
  const Context& open_devices(const Run& run, double stall_timeout);
  std::variant<Request, Answer> parse();
  void claim_report_path();
  void start_watchdog(double seconds);
  void update_spare_report();
  [[noreturn]] void abandon_from_other_thread(const Error& error);
  void finish(const std::optional<Error>& error);

  Comm comm_;
  Command command_;
  Console console_;
  PhaseClock clock_;
  Report report_;

  // Other threads have a copy, since the main thread may still be at work on the report.
  Report spare_report_;
  std::mutex spare_report_mutex_;
  std::optional<Watchdog> watchdog_;  ///< It outlives the context, whose closing may stall too.
  std::optional<Context> context_;
};

}  // namespace dspmv
