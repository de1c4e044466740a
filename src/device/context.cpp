#include "device/context.hpp"

#include <unistd.h>

#include "core/host_memory.hpp"
#include "device/context_openers.hpp"
#include "device/cpu/backend.hpp"
#include "device/cuda/backend.hpp"

namespace dspmv {
namespace {

/// Collective. A device that any rank names decides an automatic choice.
Backend settle_backend(const Comm& comm, const DeviceRequest& request) {
  const Backend first_backend = comm.broadcast(request.backend);
  const Link first_link = comm.broadcast(request.link);
  collectively(comm, [&] {
    if (request.backend == first_backend && request.link == first_link) return;
    throw bad_input("ranks 0 and {} were given a different --backend or --transport", comm.rank());
  });

  Backend backend = request.backend;
  if (comm.sum(request.device.empty() ? 0 : 1) > 0) {
    if (backend == Backend::automatic) backend = Backend::opencl;
    if (backend != Backend::opencl) {
      throw SharedError(
          bad_input("--device picks OpenCL devices, so it cannot go with --backend {}", name_of(backend)));
    }
  }
  if (request.link == Link::nccl && (backend == Backend::cpu || backend == Backend::opencl)) {
    throw SharedError(
        bad_input("--transport nccl needs GPUs with CUDA, so it cannot go with --backend {}", name_of(backend)));
  }
  if (comm.sum(request.gpu ? 1 : 0) > 0) {
    if (backend == Backend::automatic) backend = Backend::cuda;
    if (backend != Backend::cuda) {
      throw SharedError(bad_input("a GPU was named, which cannot go with the {} back end",
                                  backend == Backend::cpu ? "CPU" : "OpenCL"));
    }
  }
  return backend;
}

/// Looking for OpenCL GPUs loads every platform. PoCL alone takes 50 ms and hundreds of MB of address space.
bool has_gpu_driver() {
  constexpr std::array files{"/dev/dri", "/dev/kfd", "/dev/nvidiactl", "/dev/dxg"};
  return std::ranges::any_of(files, [](const char* file) { return access(file, F_OK) == 0; });
}

}  // namespace

int bind_rank(const Comm& comm, const std::vector<Uuid>& seen) {
  std::vector<std::vector<Uuid>> visible;
  const std::vector<Uuid> all = comm.concatenate(seen);
  for (auto next = all.begin(); const Count count : comm.all_gather(std::ssize(seen))) {
    visible.emplace_back(next, next + count);
    next += count;
  }
  return bind_gpus(visible)[comm.rank()];
}

void warm_up(const DeviceRequest& request) noexcept {
  if (request.device.empty() && (request.backend == Backend::automatic || request.backend == Backend::cuda)) {
    cuda::warm_up();
  }
}

Context open_context(const Comm& comm, const DeviceRequest& request, double nccl_patience) {
  DeviceRequest settled = request;
  settled.backend = settle_backend(comm, request);
  Context context{comm};
  if (settled.backend == Backend::opencl) {
    open_with_opencl(context, settled.device);
    return context;
  }
  if (settled.backend != Backend::cpu) {
    const std::optional<std::string> why_not = open_with_cuda(context, settled, nccl_patience);
    if (!why_not) return context;
    if (comm.sum(has_gpu_driver() ? 0 : 1) == 0 && try_opencl_gpus(context)) {
      context.notes.push_back(fmt::format("no GPU found for CUDA{}; using OpenCL", *why_not));
      return context;
    }
    context.notes.push_back(fmt::format("no GPU found to use{}; running on the CPU", *why_not));
  }
  context.device = cpu::open_device(host_memory_bytes() / comm.place_on_host().count);
  context.transport = make_mpi_transport(comm, *context.device);
  return context;
}

std::map<std::string, std::string> library_versions(const Context& context) {
  if (context.backend == Backend::opencl) return {{"opencl", context.opencl_version}};
  return context.backend == Backend::cuda ? linked_library_versions() : std::map<std::string, std::string>();
}

std::map<std::string, std::string> linked_library_versions() {
  std::map<std::string, std::string> versions = cuda::versions();
  if (const std::string nccl = cuda::nccl_version(); !nccl.empty()) versions["nccl"] = nccl;
  return versions;
}

}  // namespace dspmv
