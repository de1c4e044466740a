#include <exception>
#include <iostream>

#include "jobs/program.hpp"

// NOLINTNEXTLINE(bugprone-exception-escape): see the terminate handler
int main(int argc, char** argv) {
  const dspmv::PhaseClock clock;
  const dspmv::MpiRuntime mpi(argc, argv);
  dspmv::Program program(dspmv::Comm::world(), {argv, argv + argc}, {std::cout, std::cerr}, clock);

  // An exception on one rank alone must not unwind: closing a file or a communicator would wait for the other ranks.
  // Left uncaught, it comes here with the stack intact.
  static dspmv::Program* const running = &program;
  std::set_terminate(
      [] { running->abandon(std::current_exception() ? dspmv::current_error() : dspmv::failure("terminated")); });
  return static_cast<int>(program.run());
}
