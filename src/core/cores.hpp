#pragma once

// How the ranks of a host divide its cores. A hardware thread counts as a core.

#include <span>
#include <vector>

#include "core/types.hpp"

namespace dspmv {

/// Those that a process may run on, in ascending order. 0 is this thread.
std::vector<int> allowed_cores(int process = 0);

/// For this thread. Returns false if the system refuses, as it does for the cores of another control group.
[[nodiscard]] bool move_to_cores(std::span<const int> cores);

/// How many cores' time this job's control group may use, if it is limited.
Count core_quota();

/// The threads of each rank of a host, given the cores that each may run on. Ranks divide the cores that they have in
/// common, and the `quota`. Each gets at least one.
std::vector<int> share_cores(std::span<const std::vector<int>> allowed, Count quota);

}  // namespace dspmv
