// What the installed OpenCL platforms offer.

#include <bit>
#include <cstdlib>
#include <filesystem>

#include "core/comm.hpp"
#include "core/error.hpp"
#include "device/opencl/api.hpp"
#include "device/opencl/backend.hpp"
#include "device/opencl/kept_signals.hpp"
#include "device/opencl/program_cache.hpp"

namespace dspmv::opencl {
namespace {

DeviceKind kind_of(const cl::Device& device) {
  if ((device.getInfo<CL_DEVICE_TYPE>() & CL_DEVICE_TYPE_GPU) == 0) return DeviceKind::other;
  return device.getInfo<CL_DEVICE_HOST_UNIFIED_MEMORY>() == CL_TRUE ? DeviceKind::integrated_gpu
                                                                    : DeviceKind::discrete_gpu;
}

bool has_extension(const cl::Device& device, const char* name) {
  return device.getInfo<CL_DEVICE_EXTENSIONS>().find(name) != std::string::npos;
}

/// Empty unless the device has the extension that defines the query.
std::string ask(const cl::Device& device, const char* extension, cl_device_info query, std::size_t bytes) {
  std::string answer(bytes, 0);
  const bool has_answer =
      has_extension(device, extension) && clGetDeviceInfo(device(), query, bytes, answer.data(), nullptr) == CL_SUCCESS;
  return has_answer ? answer : "";
}

/// Tells the devices of a host apart. A launcher may show each rank its own one as the first, so the `place` in this
/// rank's list is the last resort.
std::string address_of(const cl::Device& device, Count place) {
  constexpr cl_device_info pci_bus_info = 0x410F;  // which older headers lack
  constexpr cl_device_info amd_topology = 0x4037;  // whose last three bytes are the bus, the device and the function
  if (std::string pci = ask(device, "cl_khr_pci_bus_info", pci_bus_info, 16); !pci.empty()) return pci;
  const std::string topology = ask(device, "cl_amd_device_attribute_query", amd_topology, 24);
  return topology.empty() ? fmt::format("{} {}", device.getInfo<CL_DEVICE_NAME>(), place) : topology.substr(21);
}

DeviceInfo describe(const cl::Platform& platform, const cl::Device& device, Count place_on_host) {
  DeviceInfo info{.handle = device(),
                  .platform = platform.getInfo<CL_PLATFORM_NAME>(),
                  .name = device.getInfo<CL_DEVICE_NAME>(),
                  .version = fmt::format("{}, driver {}", platform.getInfo<CL_PLATFORM_VERSION>(),
                                         device.getInfo<CL_DRIVER_VERSION>()),
                  .kind = kind_of(device),
                  .bytes = static_cast<Count>(device.getInfo<CL_DEVICE_GLOBAL_MEM_SIZE>()),
                  .largest_allocation = static_cast<Count>(device.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>()),
                  .local_bytes = static_cast<Count>(device.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>()),
                  .most_items_in_group = static_cast<Count>(device.getInfo<CL_DEVICE_MAX_WORK_GROUP_SIZE>()),
                  .compute_units = static_cast<int>(device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>()),
                  .has_float64 = has_extension(device, "cl_khr_fp64"),
                  .has_64_bit_atomics = has_extension(device, "cl_khr_int64_base_atomics")};
  const std::string uuid = ask(device, "cl_khr_device_uuid", CL_DEVICE_UUID_KHR, sizeof(Uuid));
  info.has_own_uuid = !uuid.empty() && info.kind != DeviceKind::other;  // the CPUs of all hosts may have the same
  if (info.has_own_uuid) {
    std::ranges::copy(uuid, info.uuid.begin());
  } else {
    const std::hash<std::string> hash;
    info.uuid = std::bit_cast<Uuid>(std::array{hash(host_name()), hash(address_of(device, place_on_host))});
  }
  return info;
}

/// It is removed when the process ends.
class TemporaryFolder {
 public:
  TemporaryFolder() : path_(std::filesystem::temp_directory_path() / "dspmv-XXXXXX") {
    if (mkdtemp(path_.data()) == nullptr) path_.clear();
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace

std::vector<DeviceInfo> list_devices() {
  const KeptSignals signals;
  std::vector<cl::Platform> platforms;
  cl::Platform::get(&platforms);
  if (platforms.empty()) {
    throw failure("no OpenCL platform is installed; install the driver of a GPU, or PoCL for a CPU");
  }
  std::vector<DeviceInfo> all;
  for (const cl::Platform& platform : platforms) {
    std::vector<cl::Device> devices;
    platform.getDevices(CL_DEVICE_TYPE_ALL, &devices);  // one that fails has none to offer
    for (const cl::Device& device : devices) all.push_back(describe(platform, device, std::ssize(all)));
  }
  if (all.empty()) {
    const std::string name = platforms.front().getInfo<CL_PLATFORM_NAME>();
    const bool is_pocl = name == "Portable Computing Language";
    throw failure("the OpenCL platform {} offers no device{}", name,
                  is_pocl ? "; one cause is a cache that it cannot write to, which POCL_CACHE_DIR moves" : "");
  }
  return all;
}

void prepare_platforms() {
  if (ProgramCache().is_writable()) return;
  static const TemporaryFolder folder;
  setenv("POCL_CACHE_DIR", folder.path().c_str(), 0);  // NOLINT(concurrency-mt-unsafe): as its declaration says
}

}  // namespace dspmv::opencl
