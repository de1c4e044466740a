#pragma once

#include <optional>

#include "jobs/command_line.hpp"
#include "jobs/run.hpp"

namespace dspmv {

/// One command, from its words to its exit status.
class Program {
 public:
  /// `clock` has been running since the launch.
  Program(const Comm& comm, Command command, Console console, PhaseClock clock = {});

  /// Collective. Every fault that the ranks can agree on ends here, with one message and a report.
  /// Any other exception passes through; see `abandon`.
  Status run();

  /// For a fault that only this rank knows of: says so, leaves a report, and kills all ranks.
  [[noreturn]] void abandon(const Error& error) noexcept;

 private:
  void execute();
  void claim_report_path();
  void finish(const std::optional<Error>& error);
  void complain(std::string_view message) const;

  Comm comm_;
  Command command_;
  Console console_;
  PhaseClock clock_;
  Report report_;
  std::optional<Context> context_;
};

}  // namespace dspmv
