#pragma once

#include "core/phases.hpp"
#include "jobs/runtime/run.hpp"
#include "solvers/progress.hpp"

namespace dspmv {

/// Whether a person is watching standard output, also through a launcher.
bool output_is_terminal();

/// Shows how a long solve goes: a line that is redrawn on a terminal, and else a line with the time for a batch log.
class ProgressDisplay {
 public:
  /// `values` are sought, or none by a linear solver. The first line comes after one `interval`, in seconds.
  ProgressDisplay(Console console, int values, double interval)
      : console_(console), values_(values), interval_(interval) {}
  ProgressDisplay(const ProgressDisplay&) = delete;
  ProgressDisplay& operator=(const ProgressDisplay&) = delete;
  ~ProgressDisplay();

  static double usual_interval(const Console& console) { return console.is_terminal ? 0.25 : 5; }

  void show(const Progress& progress);

 private:
  Console console_;
  int values_;
  double interval_;
  Stopwatch since_start_;
  Stopwatch since_shown_;
  bool has_live_line_ = false;
};

}  // namespace dspmv
