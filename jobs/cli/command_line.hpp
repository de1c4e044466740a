#pragma once

#include <memory>
#include <string>
#include <variant>

#include "jobs/cli/command.hpp"
#include "jobs/job.hpp"

namespace dspmv {

/// A job whose options are settled.
struct Request {
  std::unique_ptr<Job> job;
  Requirements requirements;

  /// The matrices, and the vectors that are not made on the spot, each with what it is read as.
  [[nodiscard]] std::vector<std::pair<std::string, Role>> inputs() const;
};

/// The answer to --help or --version.
struct Answer {
  std::string text;
};

/// Throws bad input for anything that is missing, surplus or without effect. It needs no MPI.
std::variant<Request, Answer> parse_command(const Command& command);

/// Whether a job that begins with the word `job` has an option `name` that takes no value.
bool is_flag(std::string_view job, std::string_view name);

}  // namespace dspmv
