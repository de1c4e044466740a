#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <string>
#include <string_view>

#include "jobs/cli/command.hpp"

namespace dspmv {

class Job;

// Each is defined in its job's file, in commands/ or bench/.
using MakeJob = std::unique_ptr<Job>();
MakeJob spmv_job, spgemm_job, eigs_job, svds_job, solve_job, lsqr_job, norm_job, info_job, convert_job, bench_spmv_job,
    bench_spgemm_job, bench_solve_job;

struct JobEntry {
  std::string_view name;  ///< A benchmark's has two words.
  MakeJob* make;

  [[nodiscard]] std::string_view first_word() const { return name.substr(0, name.find(' ')); }
};

/// In the order of the manual. The first is the default.
inline constexpr auto job_table = std::to_array<JobEntry>({
    {"spmv", spmv_job},
    {"spgemm", spgemm_job},
    {"eigs", eigs_job},
    {"svds", svds_job},
    {"solve", solve_job},
    {"lsqr", lsqr_job},
    {"norm", norm_job},
    {"info", info_job},
    {"convert", convert_job},
    {"bench spmv", bench_spmv_job},
    {"bench spgemm", bench_spgemm_job},
    {"bench solve", bench_solve_job},
});

/// Whether the name of a job begins with this word.
inline bool is_job(std::string_view word) {
  return std::ranges::count(job_table, word, &JobEntry::first_word) > 0;
}

/// That word of the command, even if the rest does not parse, or else the default job.
inline std::string job_in(const Command& command) {
  return command.size() > 1 && is_job(command[1]) ? command[1] : std::string(job_table.front().name);
}

}  // namespace dspmv
