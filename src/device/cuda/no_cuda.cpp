#include "core/error.hpp"
#include "device/cuda/backend.hpp"

namespace dspmv::cuda {

Gpu find_gpu(Count /*turn*/) {
  throw failure("this build has no CUDA; install the toolkit and build again");
}

std::unique_ptr<Device> open_device(const Gpu& /*gpu*/, Count /*sharers*/) {
  throw failure("this build has no CUDA");
}

}  // namespace dspmv::cuda
