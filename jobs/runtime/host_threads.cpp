#include "jobs/runtime/host_threads.hpp"

#include <set>

#include <unistd.h>

#include "core/cores.hpp"
#include "core/host_memory.hpp"
#include "core/text.hpp"
#include "jobs/runtime/launch.hpp"

namespace dspmv {
namespace {

/// The threads write their parts of a file one after another.
bool may_threads_call_mpi() {
  int level = MPI_THREAD_SINGLE;
  MPI_Query_thread(&level);
  return level >= MPI_THREAD_SERIALIZED;
}

/// Each reserves a stack and an arena of malloc, which count against `ulimit -v` though they are hardly used.
Count affordable_threads() {
  constexpr Count reserved_bytes = Count{80} << 20U;
  return 1 + (unused_process_limit() / 16 / reserved_bytes);
}

}  // namespace

HostThreads plan_threads(const Comm& comm, std::optional<Count> asked) {
  const std::vector<int> mine = allowed_cores();
  const std::vector<int> all_cores = comm.concatenate(mine);
  const std::vector<Count> counts = comm.all_gather(std::ssize(mine));
  const std::vector<std::string> hosts = comm.all_gather_text(host_name());
  const Count most = may_threads_call_mpi() ? affordable_threads() : 1;
  const std::vector<Count> limits = comm.all_gather(std::min(most, asked.value_or(std::ssize(mine))));

  std::vector<int> neighbors;
  std::vector<std::vector<int>> allowed;
  auto next = all_cores.begin();
  for (int rank = 0; rank < comm.size(); next += counts[rank++]) {
    if (hosts[rank] != hosts[comm.rank()]) continue;
    neighbors.push_back(rank);
    allowed.emplace_back(next, next + counts[rank]);
  }
  const Count quota = core_quota();
  const std::vector<int> shares = share_cores(allowed, quota);

  HostThreads threads;
  Count others = 0;
  std::set<int> cores;
  for (std::size_t i = 0; i < neighbors.size(); ++i) {
    const auto share = static_cast<int>(std::clamp<Count>(limits[neighbors[i]], 1, shares[i]));
    if (neighbors[i] == comm.rank()) {
      threads.own = share;
    } else {
      others += share;
      cores.insert(allowed[i].begin(), allowed[i].end());
    }
  }
  threads.borrowed_cores.assign(cores.begin(), cores.end());
  cores.insert(mine.begin(), mine.end());
  const Count usable = std::min(std::ssize(cores), quota);
  if (comm.is_root()) {
    threads.borrowed = static_cast<int>(std::max<Count>(0, std::min(others, std::min(usable, most) - threads.own)));
  }
  if (is_under_mpirun() && !asked) {
    threads.idle_cores = std::max<Count>(0, std::min(std::ssize(allowed_cores(getppid())), quota) - usable);
  }
  return threads;
}

std::optional<std::string> advice_on_binding(const HostThreads& threads, const PhaseClock& clock, Backend backend) {
  const bool computes_on_host = backend == Backend::cpu;
  double on_host = clock.seconds(Phase::read) + clock.seconds(Phase::verify) + clock.seconds(Phase::write);
  if (computes_on_host) on_host += clock.seconds(Phase::setup) + clock.seconds(Phase::compute);
  if (threads.idle_cores < threads.own + threads.borrowed || on_host < std::max(1.0, clock.total() / 3)) {
    return std::nullopt;
  }
  return fmt::format(
      "mpirun bound this rank to {} and left {} idle, while the work on the host took {}; mpirun --bind-to none lets "
      "threads use all cores{}",
      count_of(threads.own, "core"), threads.idle_cores, duration(on_host),
      computes_on_host ? ", but spgemm needs a rank for each core" : "");
}

}  // namespace dspmv
