#include <cstdlib>
#include <tuple>

#include "device/context_openers.hpp"
#include "device/cuda/backend.hpp"
#include "device/detached_calls.hpp"
#include "device/gpu_environment.hpp"
#include "device/gpu_memory.hpp"

namespace dspmv {
namespace {

/// Collective.
cuda::Gpu choose_gpu(const Comm& comm, std::vector<cuda::Gpu> gpus, std::optional<int> named) {
  collectively(comm, [&] {
    if (!named) return;
    std::erase_if(gpus, [&](const cuda::Gpu& gpu) { return gpu.ordinal != named; });
    if (gpus.empty()) throw bad_input("rank {} sees no GPU {} of compute capability 8.0 or later", comm.rank(), *named);
  });
  std::vector<Uuid> seen(gpus.size());
  std::ranges::transform(gpus, seen.begin(), &cuda::Gpu::uuid);
  return gpus[bind_rank(comm, seen)];
}

/// Collective.
bool choose_nccl(Context& context, Link link, bool has_slices) {
  const bool gpus_are_shared = context.gpus < context.comm.size();
  const bool has_nccl = context.comm.sum(cuda::nccl_version().empty() ? 1 : 0) == 0;
  if (link == Link::automatic && !gpus_are_shared) {
    if (context.comm.size() == 1 || (has_nccl && !has_slices)) return has_nccl;
    context.notes.emplace_back(has_nccl ? "NCCL does not support MIG slices; using MPI"
                                        : "this build has no NCCL; using MPI");
    return false;
  }
  if (link != Link::nccl) return false;
  collectively(context.comm, [&] {
    if (!has_nccl) throw bad_input("--transport nccl: this build has no NCCL; install it and build again");
    // NCCL accepts ranks on one GPU if it takes them for different hosts, which is how one GPU tests it.
    if (gpus_are_shared && std::getenv("NCCL_HOSTID") == nullptr) {  // NOLINT(concurrency-mt-unsafe): none sets it
      throw bad_input("--transport nccl needs a GPU for each rank, but {} ranks share {}; use --transport mpi",
                      context.comm.size(), context.gpus);
    }
  });
  return true;
}

/// Collective. After NCCL has failed for this `cause`, a kernel or a call of it may still hold a GPU, and then any
/// wait for that GPU would last for ever.
void require_idle_gpus(Context& context, const std::string& cause, double seconds) {
  const auto wait = [device = context.device.get()](const std::stop_token& /*stop*/) { device->take_over(); };
  const std::optional<Error> error = shared_error_of([&] {
    if (const std::optional<int> late = DetachedCalls(context.comm).make(wait, seconds)) {
      throw SharedError(failure("the GPU of rank {} is still busy", *late));
    }
  });
  if (!error) return;
  std::ignore = context.device.release();  // closing it may wait too, and the detached call still uses it
  throw SharedError(
      failure("{}. Nor can the run go on by MPI ({}), but --transport mpi does not start NCCL", cause, error->what()));
}

}  // namespace

void connect_gpus(Context& context, Link link, double nccl_patience) {
  try {
    context.transport = cuda::make_nccl_transport(context.comm, *context.device, nccl_patience);
  } catch (const SharedError& error) {
    require_idle_gpus(context, error.what(), nccl_patience);
    if (link == Link::nccl) throw SharedError(failure("{}, and --transport mpi does without it", error.what()));
    context.notes.push_back(fmt::format("halos go by MPI through the hosts, which is slower. {}", error.what()));
    context.transport = collectively(context.comm, [&] { return make_mpi_transport(context.comm, *context.device); });
  }
}

std::optional<std::string> open_with_cuda(Context& context, const DeviceRequest& request, double nccl_patience) {
  const Comm& comm = context.comm;
  const Link link = request.link;
  std::vector<cuda::Gpu> gpus;
  if (const auto error = shared_error_of([&] { collectively(comm, [&] { gpus = cuda::find_gpus(); }); })) {
    if (request.is_demanding()) {
      const char* option = request.backend == Backend::cuda ? "--backend cuda" : "--transport nccl";
      throw SharedError(failure("{} needs a GPU on every rank: {}", option, error->what()));
    }
    const int without = comm.sum(gpus.empty() ? 1 : 0);
    const std::string where = without == comm.size() ? "" : fmt::format(" on {} of the {} ranks", without, comm.size());
    return fmt::format("{} ({})", where, error->what());
  }

  const cuda::Gpu mine = choose_gpu(comm, gpus, request.gpu);
  const std::vector<Placement> ranks = comm.all_gather(Placement{mine.uuid, mine.is_slice, count_allocated_gpus()});
  std::map<Uuid, Count> sharers;
  for (const Placement& rank : ranks) ++sharers[rank.uuid];
  context.backend = Backend::cuda;
  context.gpu = mine.ordinal;
  context.uuid = to_string(mine.uuid, mine.is_slice);
  context.gpus = std::ssize(sharers);
  if (auto note = find_needless_sharing(comm.all_gather_text(host_name()), ranks)) context.notes.push_back(*note);

  const bool use_nccl = choose_nccl(context, link, std::ranges::any_of(ranks, &Placement::is_slice));
  Count reserve = cuda_reserve_bytes;
  if (use_nccl && comm.size() > 1) reserve += nccl_reserve_bytes(mine.capability, comm.place_on_host().count);
  const bool shares_halos = link == Link::automatic && context.gpus == 1 && comm.size() > 1;
  const Count halo_bytes = shares_halos ? shared_halo_bytes(mine.bytes) : 0;
  const Count capacity = gpu_capacity(mine.bytes - halo_bytes, sharers[mine.uuid], reserve);
  context.device = collectively(comm, [&] { return cuda::open_device(mine, capacity); });
  if (use_nccl) {
    connect_gpus(context, link, nccl_patience);
    return std::nullopt;
  }
  const std::shared_ptr<std::byte> halos = shares_halos ? cuda::share_memory(comm, halo_bytes) : nullptr;
  context.transport = collectively(comm, [&] {
    return halos ? make_shared_gpu_transport(comm, *context.device, halos, halo_bytes)
                 : make_mpi_transport(comm, *context.device);
  });
  return std::nullopt;
}

}  // namespace dspmv
