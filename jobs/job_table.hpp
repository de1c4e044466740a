#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "jobs/cli/command.hpp"

namespace dspmv {

class Job;

struct JobEntry {
  std::string_view name;  ///< A benchmark's has two words.
  std::unique_ptr<Job> (*make)();

  [[nodiscard]] std::string_view first_word() const { return name.substr(0, name.find(' ')); }
};

/// In the order of the manual. The first is the default.
std::span<const JobEntry> job_table();

/// Whether the name of a job begins with this word.
bool is_job(std::string_view word);

/// That word of the command, even if the rest does not parse, or else the default job.
std::string job_in(const Command& command);

}  // namespace dspmv
