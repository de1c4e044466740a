#pragma once

// Runs whole commands, as a user types them. Everything here is collective.

#include <string>

#include "jobs/runtime/program.hpp"
#include "tests/support/support.hpp"

namespace dspmv::test {

struct Outcome {
  int exit;
  std::string out;  ///< Of all ranks together, as a launcher shows it.
  std::string err;
  Json report;
};

/// The words of both.
Command with(Command command, const Command& more);

Outcome run_exactly(Command command);

/// On the back end under test, over a stale report.
Outcome run(const Folder& folder, Command command);

void check_refused(const Outcome& outcome, const std::string& cause, int exit = 2);

void check_close(const std::vector<double>& actual, const std::vector<double>& expected, double bound);

/// Those in its report, with the two parts of a complex one in turn.
std::vector<double> parts_of_values(const Outcome& outcome);

/// That a run passed its check, and reports these values.
void check_values(const Outcome& outcome, const std::vector<double>& expected, double bound);

}  // namespace dspmv::test
