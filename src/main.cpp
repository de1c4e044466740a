#include <iostream>

#include "device/gpu_environment.hpp"
#include "io/prepare.hpp"
#include "jobs/reports/progress_display.hpp"
#include "jobs/runtime/launch.hpp"
#include "jobs/runtime/program.hpp"
#include "jobs/runtime/stop_signals.hpp"

// NOLINTNEXTLINE(bugprone-exception-escape): see Program::abandon_on_terminate
int main(int argc, char** argv) {
  const dspmv::PhaseClock clock;
  const dspmv::Command command(argv, argv + argc);
  const int thread_level = dspmv::prepare_launch(command, std::cerr);
  dspmv::prepare_gpu_environment();
  dspmv::prepare_io_libraries();
  const std::vector<int> signals = dspmv::fatal_signals();  // before MPI's libraries put in handlers of their own
  const dspmv::MpiRuntime mpi(argc, argv, thread_level);
  dspmv::discard_drafts_on(signals);
  dspmv::Program program(dspmv::Comm::world(), command, {std::cout, std::cerr, dspmv::output_is_terminal()}, clock);
  program.abandon_on_terminate();
  return static_cast<int>(program.run());
}
