#pragma once

#include "core/types.hpp"

namespace dspmv {

/// The host's memory, or the limit of this job's control group (as SLURM and containers set) if that is lower.
Count host_memory_bytes();

/// The most that this process has held (VmHWM).
Count host_peak_bytes();

}  // namespace dspmv
