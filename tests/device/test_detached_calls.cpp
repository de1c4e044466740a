// Calls that fail, are late, or never return.

#include <atomic>
#include <cstdlib>
#include <thread>

#include <unistd.h>

#include "device/detached_calls.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/support.hpp"

namespace dspmv::test {
namespace {

/// Does not return until it is let go, whatever it is asked. Counts the calls that have ended.
struct Gate {
  std::atomic<bool> is_open = false;
  std::atomic<int> passed = 0;

  void open() {
    is_open = true;
    is_open.notify_all();
  }
};

DetachedCalls::Call passing(const std::shared_ptr<Gate>& gate, bool waits) {
  return [gate, waits](const std::stop_token& /*stop*/) {
    if (waits) gate->is_open.wait(false);
    ++gate->passed;
  };
}

constexpr double ample_seconds = 100;

}  // namespace

TEST_CASE("a call that is stuck on one rank holds up the later calls there, and no rank", "[host]") {
  const int last = world().size() - 1;
  const bool is_stuck = world().rank() == last;
  const auto gate = std::make_shared<Gate>();
  DetachedCalls calls(world());
  CHECK(calls.make(passing(gate, false), ample_seconds) == std::nullopt);
  CHECK(calls.make(passing(gate, is_stuck), 0.5) == last);
  CHECK(calls.make(passing(gate, false), 0.5) == last);
  CHECK(gate->passed == (is_stuck ? 1 : 3));
  gate->open();
  CHECK(calls.make(passing(gate, false), ample_seconds) == std::nullopt);
  CHECK(gate->passed == 4);
}

TEST_CASE("a call that fails on one rank fails on all at once, and the next call stops the others", "[host]") {
  const auto fail_or_poll = [fails = world().rank() == world().size() - 1](const std::stop_token& stop) {
    if (fails) throw failure("no route");
    while (!stop.stop_requested()) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  };
  DetachedCalls calls(world());
  CHECK_THAT(refusal([&] { calls.make(fail_or_poll, ample_seconds); }, Status::failed), has("no route"));
  CHECK(calls.make([](const std::stop_token& /*stop*/) {}, ample_seconds) == std::nullopt);
}

// The test's time limit is what shows that the process ends.
TEST_CASE("a process ends with its status though an exit handler waits for a stuck call", "[.][stuck-exit]") {
  CHECK(std::atexit([] {
          for (;;) pause();
        }) == 0);
  CHECK(DetachedCalls(world(), 0.5).make(passing(std::make_shared<Gate>(), true), 0) == 0);
}

}  // namespace dspmv::test
