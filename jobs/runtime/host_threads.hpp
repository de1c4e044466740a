#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/comm.hpp"
#include "core/phases.hpp"
#include "device/context.hpp"

namespace dspmv {

/// The threads of one rank.
struct HostThreads {
  int own = 1;

  // Rank 0's check also has those of the other ranks on its host, which sleep meanwhile.
  int borrowed = 0;
  std::vector<int> borrowed_cores{};

  Count idle_cores = 0;  ///< That mpirun may use on this host, but has bound no rank to.
};

/// Collective. A rank gets as many as were `asked` for, but no more than its share of the cores that it may run on.
HostThreads plan_threads(const Comm& comm, std::optional<Count> asked);

/// A note if the run was slow for want of the idle cores.
std::optional<std::string> advice_on_binding(const HostThreads& threads, const PhaseClock& clock, Backend backend);

}  // namespace dspmv
