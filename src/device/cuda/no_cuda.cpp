#include "core/error.hpp"
#include "device/cuda/backend.hpp"

namespace dspmv::cuda {

std::vector<Gpu> find_gpus() {
  throw failure("this build has no CUDA; install the toolkit and build again");
}

void warm_up() noexcept {}

std::unique_ptr<Device> open_device(const Gpu& /*gpu*/, Count /*capacity*/) {
  throw failure("this build has no CUDA");
}

std::shared_ptr<std::byte> share_memory(const Comm& /*comm*/, Count /*bytes*/) {
  return nullptr;
}

std::map<std::string, std::string> versions() {
  return {};
}

}  // namespace dspmv::cuda
