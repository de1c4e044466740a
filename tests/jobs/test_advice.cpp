#include <sstream>
#include <thread>

#include "jobs/reports/progress_display.hpp"
#include "jobs/runtime/host_threads.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/support.hpp"

namespace dspmv::test {

TEST_CASE("a slow run is told of the cores that mpirun left idle", "[serial]") {
  const HostThreads bound{.own = 1, .idle_cores = 15};
  PhaseClock clock;
  clock.enter(Phase::verify);
  CHECK_FALSE(advice_on_binding(bound, clock, Backend::cuda));
  std::this_thread::sleep_for(std::chrono::milliseconds(1050));
  CHECK_THAT(advice_on_binding(bound, clock, Backend::cuda).value_or(""),
             has("1 core and left 15 idle") && has("--bind-to none"));
  CHECK_FALSE(advice_on_binding({.own = 8, .borrowed = 4, .idle_cores = 4}, clock, Backend::cuda));
}

TEST_CASE("a long computation wants the idle cores only on the CPU back end", "[serial]") {
  const HostThreads bound{.own = 1, .idle_cores = 15};
  PhaseClock clock;
  clock.enter(Phase::compute);
  std::this_thread::sleep_for(std::chrono::milliseconds(1050));
  CHECK_FALSE(advice_on_binding(bound, clock, Backend::cuda));
  CHECK_THAT(advice_on_binding(bound, clock, Backend::cpu).value_or(""), has("a rank for each core"));
}

TEST_CASE("only a long pass shows its progress", "[serial]") {
  const auto shown = [](double interval) {
    std::ostringstream out;
    ProgressDisplay display({out, out}, 0, interval);
    display.show_pass(Phase::read, 0.1);
    display.show_pass(Phase::read, 0.25);
    display.show_pass(Phase::verify, 0.5);
    return out.str();
  };
  CHECK(shown(60).empty());
  CHECK_THAT(shown(0), has("reading, 25% of this pass\n") && has("checking, 50% of this pass\n"));
}

TEST_CASE("a pass that begins a phase waits anew, and one that goes through several does not", "[serial]") {
  const bool is_one_pass = GENERATE(false, true);
  std::ostringstream out;
  ProgressDisplay display({out, out}, 0, 0.5);
  display.show_pass(Phase::compute, 0.1);
  std::this_thread::sleep_for(std::chrono::milliseconds(550));
  if (!is_one_pass) display.show_pass(Phase::compute, std::nullopt);
  display.show_pass(Phase::verify, 0.2);
  CHECK(out.str().empty() != is_one_pass);
}

}  // namespace dspmv::test
