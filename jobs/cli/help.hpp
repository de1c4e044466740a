#pragma once

// The words of --help. CLI11 lays out each job's options.

#include <string>
#include <string_view>

#include "jobs/job.hpp"

namespace dspmv {

inline constexpr std::size_t help_width = 110;

/// The list of jobs.
std::string overview();

/// Without backquotes, and in lines of at most `width`.
std::string for_terminal(std::string_view text, std::size_t width = help_width);

/// The option's help, and its default.
std::string help_with_default(const Option& option);

/// What follows a job's options.
std::string closing_help(const Usage& usage);

}  // namespace dspmv
