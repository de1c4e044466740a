#include "core/error.hpp"
#include "device/opencl/backend.hpp"

namespace dspmv::opencl {

std::vector<DeviceInfo> list_devices() {
  throw failure("this build has no OpenCL; install its headers and loader (ocl-icd-opencl-dev) and build again");
}

void prepare_platforms() {}

std::unique_ptr<Device> open_device(const DeviceInfo& /*info*/, Count /*capacity*/) {
  throw failure("this build has no OpenCL");
}

}  // namespace dspmv::opencl
