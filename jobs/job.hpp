#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "io/sources/source.hpp"
#include "jobs/cli/arguments.hpp"
#include "jobs/cli/common_options.hpp"
#include "jobs/job_table.hpp"

namespace dspmv {

struct Run;

/// How a job is called. The parser, --help, the man page and the manual's tables are all made from this.
struct Usage {
  std::string_view operands;  ///< As "A [B]".
  std::string_view summary;   ///< For the list of jobs.
  std::string_view description;
  std::string_view example;
  std::vector<Option> options;
  std::vector<OptionGroup> groups{};  ///< Those that it shares with some other jobs. Every job has the common ones.
};

/// What the program must know of a command before it runs the job.
struct Requirements {
  std::vector<std::string> vectors{};  ///< The inputs besides the matrices. An empty name is one that was left out.
  Role role = Role::matrix;            ///< What the matrices are read as.
  std::string checkpoint{};
  bool is_random = false;  ///< Whether --seed has an effect, besides that on generated inputs.
};

/// A subcommand of the program, with the values of its options. job_table.hpp lists them.
class Job {
 public:
  virtual ~Job() = default;

  /// The options are bound to this object, and show its present values as their defaults.
  [[nodiscard]] virtual Usage usage() = 0;

  /// After parsing, and without MPI. Takes the operands, fills in the defaults that depend on other options, and throws
  /// bad input for anything that is missing, contradictory or without effect.
  virtual Requirements settle(const Arguments& arguments) = 0;

  /// Collective.
  virtual void run(const Run& run) const = 0;

  CommonOptions common;
};

}  // namespace dspmv
