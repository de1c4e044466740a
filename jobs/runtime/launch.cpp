#include "jobs/runtime/launch.hpp"

#include <chrono>
#include <cstdlib>
#include <ostream>

#include <unistd.h>

#include "core/text.hpp"
#include "jobs/cli/command_line.hpp"
#include "jobs/cli/config_file.hpp"
#include "jobs/runtime/stop_signals.hpp"

namespace dspmv {
namespace {

std::optional<std::string> variable(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): no other thread sets one
  return value == nullptr ? std::nullopt : std::optional<std::string>(value);
}

std::optional<Count> number(const char* name) {
  return parse_integer(variable(name).value_or(""));
}

/// 1 unless srun itself started this process. An mpirun within a job inherits the variables of a step.
Count tasks_of_srun() {
  return is_under_mpirun() ? 1 : number("SLURM_STEP_NUM_TASKS").value_or(1);
}

/// Open MPI spends half a second on looking for networks and GPUs, and on a daemon. Ranks on one host need none of
/// that. The user's own settings stay, though not a site's choice of network.
void hasten_open_mpi() {
  const auto set = [](const char* name, const char* value) {
    setenv(name, value, 0);  // NOLINT(concurrency-mt-unsafe): there is one thread
  };
  const bool is_alone = !is_under_mpirun() && tasks_of_srun() == 1 &&
                        std::ranges::none_of(std::array{"PMIX_RANK", "PMI_RANK", "ALPS_APP_PE"},
                                             [](const char* name) { return variable(name).has_value(); });
  const std::optional<Count> ranks = number("OMPI_COMM_WORLD_SIZE");
  if (!is_alone && !(ranks && ranks == number("OMPI_COMM_WORLD_LOCAL_SIZE"))) return;
  if (is_alone) set("OMPI_MCA_ess_singleton_isolated", "1");
  set("HWLOC_COMPONENTS", "-opencl,-cuda,-nvml,-rsmi,-levelzero,-gl");
  const bool has_own_choice =
      variable("OMPI_MCA_pml") || variable("OMPI_MCA_mtl") || variable("OMPI_MCA_mca_base_param_files") ||
      access((std::string(variable("HOME").value_or("")) + "/.openmpi/mca-params.conf").c_str(), F_OK) == 0;
  const std::string transports = variable("OMPI_MCA_btl").value_or("self,vader");
  if (has_own_choice || transports.starts_with('^')) return;
  set("OMPI_MCA_pml", "ob1");
  set("OMPI_MCA_btl", is_alone ? "self" : transports.c_str());
}

}  // namespace

bool is_under_mpirun() {
  return variable("OMPI_COMM_WORLD_SIZE") || variable("MPI_LOCALNRANKS");
}

int prepare_launch(const Command& command, std::ostream& err) {
#ifdef OPEN_MPI
  // It may abort while it starts, with advice for those who build it.
  if (tasks_of_srun() > 1 && !variable("PMIX_RANK") && number("SLURM_PROCID") == 0) {
    err << "dspmv: note: srun started these tasks without PMIx; if MPI fails to join them, use srun --mpi=pmix\n";
  }
#endif
  hasten_open_mpi();
  std::variant<Request, Answer> parsed = Answer{};
  error_of([&] { parsed = parse_command(with_configured_options(command)); });  // which is reported once MPI runs
  const Request* request = std::get_if<Request>(&parsed);
  if (request == nullptr) return MPI_THREAD_FUNNELED;
  if (!request->requirements.checkpoint.empty()) hold_stop_signal(SIGUSR1);
  return request->job->common.stall_timeout > 0 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SERIALIZED;
}

void require_joined_tasks(const Comm& comm) {
  if (comm.size() > 1 || tasks_of_srun() == 1) return;
  throw SharedError(bad_input(
      "srun started {} tasks, but MPI has not joined them, so each would do the whole job; use srun --mpi=pmix (srun "
      "--mpi=list shows the choices). For tasks that are meant to be separate, unset SLURM_STEP_NUM_TASKS",
      tasks_of_srun()));
}

std::optional<std::string> scheduler_job_id() {
  return variable("SLURM_JOB_ID");
}

std::optional<double> seconds_left_in_allocation() {
  const Count end = number("SLURM_JOB_END_TIME").value_or(0);
  if (end <= 0) return std::nullopt;
  const std::chrono::duration<double> now = std::chrono::system_clock::now().time_since_epoch();
  return static_cast<double>(end) - now.count();
}

}  // namespace dspmv
