#include "jobs/job_table.hpp"

#include <algorithm>
#include <array>

namespace dspmv {

// Each is defined in its job's file, in commands/ or bench/.
using MakeJob = std::unique_ptr<Job>();
MakeJob spmv_job, spgemm_job, eigs_job, svds_job, lsqr_job, norm_job, info_job, convert_job, bench_spmv_job,
    bench_spgemm_job;

std::span<const JobEntry> job_table() {
  static constexpr auto table = std::to_array<JobEntry>({
      {"spmv", spmv_job},
      {"spgemm", spgemm_job},
      {"eigs", eigs_job},
      {"svds", svds_job},
      {"lsqr", lsqr_job},
      {"norm", norm_job},
      {"info", info_job},
      {"convert", convert_job},
      {"bench spmv", bench_spmv_job},
      {"bench spgemm", bench_spgemm_job},
  });
  return table;
}

bool is_job(std::string_view word) {
  return std::ranges::count(job_table(), word, &JobEntry::first_word) > 0;
}

std::string job_in(const Command& command) {
  return command.size() > 1 && is_job(command[1]) ? command[1] : std::string(job_table().front().name);
}

}  // namespace dspmv
