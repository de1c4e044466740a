#include "core/comm.hpp"
#include "device/cuda/backend.hpp"
#include "device/cuda/runtime.hpp"

namespace dspmv::cuda {

std::shared_ptr<std::byte> share_memory(const Comm& comm, Count bytes) {
  void* memory = nullptr;
  cudaIpcMemHandle_t handle{};
  const bool is_owner = comm.is_root();
  const bool is_offered = comm.broadcast(is_owner && cudaMalloc(&memory, bytes) == cudaSuccess &&
                                         cudaIpcGetMemHandle(&handle, memory) == cudaSuccess);
  handle = comm.broadcast(handle);
  const bool has_it =
      is_offered && (is_owner || cudaIpcOpenMemHandle(&memory, handle, cudaIpcMemLazyEnablePeerAccess) == cudaSuccess);
  cudaGetLastError();  // or the next launch would report a failure again
  const auto release = [is_owner](std::byte* mapped) {
    if (mapped == nullptr) return;
    cudaDeviceSynchronize();
    is_owner ? cudaFree(mapped) : cudaIpcCloseMemHandle(mapped);
  };
  const std::shared_ptr<std::byte> shared(static_cast<std::byte*>(memory), release);
  return comm.sum(has_it ? 0 : 1) == 0 ? shared : nullptr;
}

}  // namespace dspmv::cuda
