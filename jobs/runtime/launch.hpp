#pragma once

// What the launcher and the scheduler tell a process through its environment.

#include <optional>
#include <string>

#include "jobs/cli/command.hpp"

namespace dspmv {

/// What must be done before MPI starts. Returns the level of thread support that the command needs of it.
int prepare_launch(const Command& command, std::ostream& err);

/// Collective. Refuses to be one of several tasks of srun that MPI has not joined, which would each do all the work.
void require_joined_tasks(const Comm& comm);

bool is_under_mpirun();

std::optional<std::string> scheduler_job_id();

/// Until the scheduler ends the job, if it has said when.
std::optional<double> seconds_left_in_allocation();

}  // namespace dspmv
