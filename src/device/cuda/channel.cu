#include "device/cuda/launch.cuh"
#include "device/cuda/operations.hpp"

namespace dspmv::cuda {
namespace {

/// It reads the host's memory itself.
__global__ void widen_kernel(double* to, const float* from, Count size) {
  if (const Count i = thread_index(); i < size) to[i] = from[i];
}

class CudaChannel final : public Channel {
 public:
  explicit CudaChannel(std::atomic<Count>& transferred) : Channel(transferred) {
    void* memory = nullptr;
    check(cudaMallocHost(&memory, staging_bytes), "pinning host memory");
    staging_.reset(static_cast<std::byte*>(memory));
  }
  CudaChannel(const CudaChannel&) = delete;
  CudaChannel& operator=(const CudaChannel&) = delete;
  ~CudaChannel() override { cudaStreamSynchronize(stream_.get()); }

 private:
  std::byte* staging() override { return staging_.get(); }

  void copy(void* to, const void* from, Count bytes) override {
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream_.get()), "copying");
  }

  void widen(double* to, const float* from, Count size) override {
    widen_kernel<<<static_cast<unsigned>(ceil_div(size, default_block)), default_block, 0, stream_.get()>>>(to, from,
                                                                                                            size);
    check(cudaGetLastError(), "launching a kernel");
  }

  void wait() override { check(cudaStreamSynchronize(stream_.get()), "copying"); }

  Stream stream_ = make_stream(Priority::normal);
  Owned<std::byte*, cudaFreeHost> staging_;
};

}  // namespace

std::unique_ptr<Channel> make_channel(int ordinal, std::atomic<Count>& transferred) {
  check(cudaSetDevice(ordinal), "opening the GPU");
  return std::make_unique<CudaChannel>(transferred);
}

}  // namespace dspmv::cuda
