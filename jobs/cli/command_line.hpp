#pragma once

#include <string>
#include <variant>
#include <vector>

#include "jobs/cli/options.hpp"

namespace dspmv {

/// The program's name, then its arguments.
using Command = std::vector<std::string>;

/// Each --option=value as two words.
Command with_values_apart(const Command& command);

/// The answer to --help or --version.
struct Answer {
  std::string text;
};

/// Throws bad input for anything that is missing, surplus or without effect.
std::variant<Options, Answer> parse_command(const Command& command);

bool is_job(const std::string& word);

/// Whether the job has an option `name` that takes no value.
bool is_flag(const std::string& job, const std::string& name);

/// The name of the job, even if the rest does not parse.
std::string job_in(const Command& command);

}  // namespace dspmv
