#include <iostream>

#include "io/prepare.hpp"
#include "jobs/program.hpp"
#include "jobs/progress_display.hpp"

// NOLINTNEXTLINE(bugprone-exception-escape): see Program::abandon_on_terminate
int main(int argc, char** argv) {
  const dspmv::PhaseClock clock;
  dspmv::prepare_io_libraries();
  const dspmv::MpiRuntime mpi(argc, argv);
  dspmv::Program program(dspmv::Comm::world(), {argv, argv + argc}, {std::cout, std::cerr, dspmv::output_is_terminal()},
                         clock);
  program.abandon_on_terminate();
  return static_cast<int>(program.run());
}
