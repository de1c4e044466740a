#pragma once

// Makes sure, before any work, that the outputs can be written and would destroy nothing, and clears away what
// killed runs have left of them. Notes go to `err`.

#include <optional>
#include <ostream>
#include <string>

#include "jobs/cli/command_line.hpp"

namespace dspmv {

/// The path after --report, found even in a command that does not parse. Throws if it must not be written.
std::optional<std::string> claim_report(const Command& command, std::ostream& err);

/// Throws if the result or the checkpoint must not be written.
void claim_outputs(const Request& request, std::ostream& err);

}  // namespace dspmv
