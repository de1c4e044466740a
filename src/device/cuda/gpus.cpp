// Finding the cards, and seeing that one can run our kernels.

#include <cuda.h>
#include <dlfcn.h>

#include "core/error.hpp"
#include "device/cuda/backend.hpp"
#include "device/cuda/runtime.hpp"

namespace dspmv::cuda {
namespace {

/// Only this call of the driver promises to tell the MIG slices of a card apart. The driver is not linked, so that the
/// program starts without one, but the runtime has loaded it.
Uuid uuid_of(int ordinal, const cudaDeviceProp& properties) {
  const Owned<void*, dlclose> driver(dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD));
  const auto find = [&](const char* name) { return driver ? dlsym(driver.get(), name) : nullptr; };
  const auto get_device = reinterpret_cast<CUresult (*)(CUdevice*, int)>(find("cuDeviceGet"));
  const auto get_uuid = reinterpret_cast<CUresult (*)(CUuuid*, CUdevice)>(find("cuDeviceGetUuid_v2"));
  CUdevice device = 0;
  CUuuid uuid{};
  const bool is_known = get_device != nullptr && get_uuid != nullptr && get_device(&device, ordinal) == CUDA_SUCCESS &&
                        get_uuid(&uuid, device) == CUDA_SUCCESS;
  if (!is_known) uuid = properties.uuid;
  return std::to_array(uuid.bytes);
}

bool means_no_code(cudaError_t status) {
  constexpr std::array statuses{cudaErrorNoKernelImageForDevice,
                                cudaErrorInvalidKernelImage,
                                cudaErrorInvalidDeviceFunction,
                                cudaErrorUnsupportedPtxVersion,
                                cudaErrorJitCompilerNotFound,
                                cudaErrorJitCompilationDisabled,
                                cudaErrorInvalidPtx};
  return std::ranges::count(statuses, status) > 0;
}

cudaDeviceProp properties_of(int ordinal) {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, ordinal), "describing the GPU");
  return properties;
}

}  // namespace

std::vector<Gpu> find_gpus() {
  int driver = 0;
  check(cudaDriverGetVersion(&driver), "looking for the driver");
  if (driver == 0) throw failure("no NVIDIA driver is installed");
  int count = 0;
  if (const cudaError_t status = cudaGetDeviceCount(&count); status != cudaSuccess) {
    throw failure("{}", cudaGetErrorString(status));
  }
  std::vector<Gpu> gpus;
  cudaDeviceProp properties{};
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    properties = properties_of(ordinal);
    if (properties.major < 8) continue;
    gpus.push_back({.ordinal = ordinal,
                    .capability = (10 * properties.major) + properties.minor,
                    .bytes = static_cast<Count>(properties.totalGlobalMem),
                    .uuid = uuid_of(ordinal, properties),
                    .is_slice = std::string_view(std::data(properties.name)).find(" MIG ") != std::string_view::npos});
  }
  if (!gpus.empty()) return gpus;
  throw failure("the {} has compute capability {}.{}, and dspmv needs 8.0 or later", std::data(properties.name),
                properties.major, properties.minor);
}

void warm_up() noexcept {
  if (int count = 0; cudaGetDeviceCount(&count) == cudaSuccess && count == 1) cudaSetDevice(0);
}

std::string open_gpu(const Gpu& gpu) {
  const cudaDeviceProp properties = properties_of(gpu.ordinal);
  std::string name = std::data(properties.name);
  cudaError_t status = cudaSetDevice(gpu.ordinal);
  if (status == cudaSuccess) status = load_a_kernel();
  if (means_no_code(status)) {
    cudaGetLastError();
    const std::map<std::string, std::string> version = versions();
    throw Blame::this_rank(fmt::format(
        "this build has no code that the {} can run ({}); build with -DCMAKE_CUDA_ARCHITECTURES={} and a toolkit that "
        "knows the card. PTX for an older card serves only under a driver as new as the toolkit: the driver is for "
        "CUDA {}, and the toolkit was {}",
        name, cudaGetErrorString(status), gpu.capability, version.at("cuda_driver"), version.at("cuda_runtime")));
  }
  check(status, "opening the GPU");
  return name;
}

}  // namespace dspmv::cuda
