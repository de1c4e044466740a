#include "core/error.hpp"
#include "device/cuda/backend.hpp"
#include "device/transport.hpp"

namespace dspmv::cuda {

std::string nccl_version() {
  return {};
}

std::unique_ptr<Transport> make_nccl_transport(const Comm& /*comm*/, Device& /*device*/, double /*patience*/) {
  throw failure("this build has no NCCL");
}

}  // namespace dspmv::cuda
