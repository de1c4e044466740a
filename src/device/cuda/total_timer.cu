// Events cannot be added up without the host, or be read from within a graph, so kernels read the GPU's clock.

#include "device/cuda/launch.cuh"
#include "device/cuda/operations.hpp"

namespace dspmv::cuda {
namespace {

__global__ void stamp_kernel(Count* nanoseconds, Count sign) {
  Count now = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  *nanoseconds += sign * now;
}

class TotalTimer final : public DeviceTimer {
 public:
  explicit TotalTimer(Queue queue) : queue_(queue), nanoseconds_(queue.device, std::vector<Count>{0}) {}

  void start() override { launch<1>(queue_, 1, stamp_kernel, nanoseconds_.data(), -1); }
  void stop() override { launch<1>(queue_, 1, stamp_kernel, nanoseconds_.data(), 1); }
  [[nodiscard]] double seconds() const override {
    return 1e-9 * static_cast<double>(download_one(queue_.device, nanoseconds_.data()));
  }

 private:
  Queue queue_;
  Buffer<Count> nanoseconds_;
};

}  // namespace

std::unique_ptr<DeviceTimer> make_total_timer(Queue queue) {
  return std::make_unique<TotalTimer>(queue);
}

}  // namespace dspmv::cuda
