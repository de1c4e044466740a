#include <set>

#include "core/host_memory.hpp"
#include "device/context_openers.hpp"
#include "device/gpu_memory.hpp"
#include "device/local_matrix.hpp"
#include "device/opencl/backend.hpp"

namespace dspmv {
namespace {

/// Collective. The ranks spread over the devices that they see.
void open_one_of(Context& context, const std::vector<opencl::DeviceInfo>& devices) {
  const Comm& comm = context.comm;
  std::vector<Uuid> seen(devices.size());
  std::ranges::transform(devices, seen.begin(), &opencl::DeviceInfo::uuid);
  const opencl::DeviceInfo& mine = devices[bind_rank(comm, seen)];
  const std::vector<Uuid> taken = comm.all_gather(mine.uuid);
  // Any other device takes its memory from the host, which must also hold the input and the check.
  const bool has_own_memory = mine.kind == opencl::DeviceKind::discrete_gpu;
  const Count bytes = has_own_memory ? mine.bytes : std::min(mine.bytes, host_memory_bytes() / 2);
  const Count capacity = gpu_capacity(bytes, std::ranges::count(taken, mine.uuid), opencl_reserve_bytes(mine.bytes));

  context.backend = Backend::opencl;
  context.gpus = std::ssize(std::set(taken.begin(), taken.end()));
  if (mine.has_own_uuid) context.uuid = to_string(mine.uuid);
  context.opencl_version = mine.version;
  context.device = collectively(comm, [&] { return opencl::open_device(mine, capacity); });
  context.transport = collectively(comm, [&] { return make_mpi_transport(comm, *context.device); });
}

/// Its answer needs double precision.
void require_right_product(Device& device, Format format) {
  const double small = 0x1p-48;
  const auto a = make_local_matrix(device, DeviceCsr<double>(device, {2, {0, 2, 3}, {0, 1, 1}, {1, small, 3}}), format);
  const Buffer<double> x(device, std::vector{1.0, 2.0});
  Buffer<double> y(device, 2);
  a->multiply(x.view(), y.view(), {});
  if (download(device, y.view()) != std::vector{1 + (2 * small), 6.0}) {
    throw failure("{} gets a test product wrong", device.name());
  }
}

}  // namespace

void open_with_opencl(Context& context, std::string_view text) {
  const std::vector<opencl::DeviceInfo> devices = collectively(context.comm, [&] {
    opencl::prepare_platforms();
    return opencl::select_devices(opencl::list_devices(), text);
  });
  open_one_of(context, devices);
}

bool try_opencl_gpus(Context& context) {
  std::vector<opencl::DeviceInfo> gpus;
  std::ignore = error_of([&] { gpus = opencl::list_devices(); });  // most hosts have no platform
  std::erase_if(gpus, [](const opencl::DeviceInfo& one) { return one.kind != opencl::DeviceKind::discrete_gpu; });
  if (context.comm.sum(gpus.empty() ? 1 : 0) > 0) return false;
  Context trial{context.comm};
  const std::optional<Error> error = shared_error_of([&] {
    open_one_of(trial, collectively(trial.comm, [&] { return opencl::select_devices(gpus, ""); }));
    collectively(trial.comm, [&] {
      for (const Format format : {Format::csr, Format::sell}) require_right_product(*trial.device, format);
    });
  });
  if (error) {
    context.notes.push_back(fmt::format("the OpenCL GPUs go unused: {}", error->what()));
    return false;
  }
  context = std::move(trial);
  return true;
}

}  // namespace dspmv
