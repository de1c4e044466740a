#pragma once

#include <string>
#include <variant>
#include <vector>

#include "jobs/options.hpp"

namespace dspmv {

/// The program's name, then its arguments.
using Command = std::vector<std::string>;

/// The answer to --help or --version.
struct Answer {
  std::string text;
};

/// Throws bad input for anything that is missing, surplus or without effect.
std::variant<Options, Answer> parse_command(const Command& command);

/// The name of the job, even if the rest does not parse.
std::string job_in(const Command& command);

}  // namespace dspmv
