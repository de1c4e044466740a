#include "device/context.hpp"

#include <cstdlib>
#include <set>

#include "core/host_memory.hpp"
#include "device/cpu/backend.hpp"
#include "device/cuda/backend.hpp"

namespace dspmv {
namespace {

/// Collective. The ranks of a host take its GPUs in turn. Empty if the CPU is to be used instead.
std::optional<cuda::Gpu> choose_gpu(Context& context, Backend backend, Link link, Share place_on_host) {
  if (backend == Backend::cpu) return std::nullopt;
  try {
    return collectively(context.comm, [&] { return cuda::find_gpu(place_on_host.index); });
  } catch (const SharedError& error) {
    if (backend == Backend::cuda || link == Link::nccl) {
      const char* option = backend == Backend::cuda ? "--backend cuda" : "--transport nccl";
      throw SharedError(failure("{} needs a GPU on every rank: {}", option, error.what()));
    }
    context.notes.push_back(fmt::format("no GPU found to use ({}); running on the CPU", error.what()));
    return std::nullopt;
  }
}

/// Collective.
bool choose_nccl(Context& context, Link link) {
  const bool gpus_are_shared = context.gpus < context.comm.size();
  if (link == Link::automatic && !gpus_are_shared) {
    if (!cuda::has_nccl && context.comm.size() > 1) context.notes.emplace_back("this build has no NCCL; using MPI");
    return cuda::has_nccl;
  }
  if (link != Link::nccl) return false;
  collectively(context.comm, [&] {
    if (!cuda::has_nccl) throw bad_input("--transport nccl: this build has no NCCL; install it and build again");
    // NCCL accepts ranks on one GPU if it takes them for different hosts, which is how one GPU tests it.
    if (gpus_are_shared && std::getenv("NCCL_HOSTID") == nullptr) {  // NOLINT(concurrency-mt-unsafe): one thread
      throw bad_input("--transport nccl needs a GPU for each rank, but {} ranks share {}; use --transport mpi",
                      context.comm.size(), context.gpus);
    }
  });
  return true;
}

}  // namespace

Context open_context(const Comm& comm, Backend backend, Link link) {
  if (backend == Backend::cpu && link == Link::nccl) {
    throw SharedError(bad_input("--transport nccl needs GPUs, so it cannot go with --backend cpu"));
  }
  Context context{comm};
  const Share place_on_host = comm.place_on_host();
  const std::optional<cuda::Gpu> gpu = choose_gpu(context, backend, link, place_on_host);
  if (!gpu) {
    context.device = cpu::open_device(host_memory_bytes() / place_on_host.count);
    context.transport = make_mpi_transport(comm, *context.device);
    return context;
  }

  // Device numbers mean different cards to different ranks, so sharing is judged by UUID.
  const std::vector<cuda::Uuid> uuids = comm.all_gather(gpu->uuid);
  const Count sharers = std::ranges::count(uuids, gpu->uuid);

  context.backend = Backend::cuda;
  context.gpus = std::ssize(std::set(uuids.begin(), uuids.end()));
  const bool use_nccl = choose_nccl(context, link);
  context.device = collectively(comm, [&] { return cuda::open_device(*gpu, sharers); });
  context.transport =
      use_nccl ? cuda::make_nccl_transport(comm, *context.device) : make_mpi_transport(comm, *context.device);
  return context;
}

}  // namespace dspmv
