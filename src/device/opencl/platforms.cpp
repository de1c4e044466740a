// What the installed OpenCL platforms offer.

#include <bit>
#include <cstdlib>
#include <filesystem>

#include "core/comm.hpp"
#include "core/error.hpp"
#include "device/opencl/api.hpp"
#include "device/opencl/backend.hpp"
#include "device/opencl/program_cache.hpp"

namespace dspmv::opencl {
namespace {

DeviceKind kind_of(const cl::Device& device) {
  if ((device.getInfo<CL_DEVICE_TYPE>() & CL_DEVICE_TYPE_GPU) == 0) return DeviceKind::other;
  return device.getInfo<CL_DEVICE_HOST_UNIFIED_MEMORY>() == CL_TRUE ? DeviceKind::integrated_gpu
                                                                    : DeviceKind::discrete_gpu;
}

DeviceInfo describe(const cl::Platform& platform, const cl::Device& device, Count place_on_host) {
  const std::string extensions = device.getInfo<CL_DEVICE_EXTENSIONS>();
  const auto has = [&](const char* extension) { return extensions.find(extension) != std::string::npos; };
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
                  .has_float64 = has("cl_khr_fp64"),
                  .has_64_bit_atomics = has("cl_khr_int64_base_atomics")};
  info.has_own_uuid =
      has("cl_khr_device_uuid") &&
      clGetDeviceInfo(device(), CL_DEVICE_UUID_KHR, sizeof(Uuid), info.uuid.data(), nullptr) == CL_SUCCESS &&
      info.kind != DeviceKind::other;  // the CPUs of all hosts may have the same
  if (!info.has_own_uuid) {
    const std::array<std::uint64_t, 2> words{std::hash<std::string>()(host_name()),
                                             static_cast<std::uint64_t>(place_on_host)};
    info.uuid = std::bit_cast<Uuid>(words);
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
  std::vector<cl::Platform> platforms;
  cl::Platform::get(&platforms);
  if (platforms.empty())
    throw failure("no OpenCL platform is installed; install the driver of a GPU, or PoCL for a CPU");
  std::vector<DeviceInfo> all;
  for (const cl::Platform& platform : platforms) {
    std::vector<cl::Device> devices;
    platform.getDevices(CL_DEVICE_TYPE_ALL, &devices);  // one that fails has none to offer
    for (const cl::Device& device : devices) all.push_back(describe(platform, device, std::ssize(all)));
  }
  if (all.empty())
    throw failure("the OpenCL platform {} offers no device", platforms.front().getInfo<CL_PLATFORM_NAME>());
  return all;
}

void prepare_platforms() {
  if (ProgramCache().is_writable()) return;
  static const TemporaryFolder folder;
  setenv("POCL_CACHE_DIR", folder.path().c_str(), 0);  // NOLINT(concurrency-mt-unsafe): as its declaration says
}

}  // namespace dspmv::opencl
