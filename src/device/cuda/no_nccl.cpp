#include "core/error.hpp"
#include "device/cuda/backend.hpp"
#include "device/transport.hpp"

namespace dspmv::cuda {

const bool has_nccl = false;

std::unique_ptr<Transport> make_nccl_transport(const Comm& /*comm*/, Device& /*device*/) {
  throw failure("this build has no NCCL");
}

}  // namespace dspmv::cuda
