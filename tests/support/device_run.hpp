#pragma once

#include <sstream>

#include "jobs/runtime/run.hpp"
#include "tests/support/support.hpp"

namespace dspmv::test {

/// A run on devices that have memory of their own, as GPUs do.
struct DeviceRun {
  explicit DeviceRun(Count room = Count{1} << 30U) : devices(context_with_room(room, context().backend)) {}

  Context devices;
  CommonOptions options;
  Report report{world(), {"dspmv"}};
  PhaseClock clock;
  std::ostringstream said;
  Run run{options, world(), [this]() -> const Context& { return devices; }, report, clock, {said, said}};
};

}  // namespace dspmv::test
