#pragma once

#include "jobs/cli/command.hpp"

namespace dspmv {

/// The command with the options of its `--config FILE` in the place of those words, but for any that it has already.
Command with_configured_options(const Command& command);

}  // namespace dspmv
