#pragma once

#include "core/phases.hpp"
#include "jobs/runtime/run.hpp"
#include "solvers/progress.hpp"

namespace dspmv {

/// Whether a person is watching standard output, also through a launcher.
bool output_is_terminal();

/// Shows how a long solve or pass goes: a line that is redrawn on a terminal, and else a line with the time for a batch
/// log.
class ProgressDisplay {
 public:
  /// `values` are sought, or none by a linear solver. The first line comes after one `interval`, in seconds.
  ProgressDisplay(Console console, int values, double interval)
      : console_(console), values_(values), interval_(interval) {}
  ProgressDisplay(const ProgressDisplay&) = delete;
  ProgressDisplay& operator=(const ProgressDisplay&) = delete;
  ~ProgressDisplay() { erase_live_line(); }

  static double usual_interval(const Console& console) { return console.is_terminal ? 0.25 : 5; }

  void show(const Progress& progress);

  /// As a Meter::Display. A pass that begins a phase, or follows a pause, waits one interval too.
  void show_pass(Phase phase, std::optional<double> done);

 private:
  void show_line(std::string_view state);
  void erase_live_line();

  Console console_;
  int values_;
  double interval_;
  Stopwatch since_start_;
  Stopwatch since_shown_;
  Stopwatch since_pass_;  ///< Since any was under way.
  Phase phase_ = Phase::startup;
  bool is_in_pass_ = false;
  bool has_live_line_ = false;
};

}  // namespace dspmv
