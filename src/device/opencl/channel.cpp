#include "device/opencl/channel.hpp"

namespace dspmv::opencl {
namespace {

/// It uses the device's one queue, since OpenCL does not let two queues write to a buffer at once.
class MappedChannel final : public Channel {
 public:
  MappedChannel(Queue& queue, std::atomic<Count>& transferred)
      : Channel(transferred),
        queue_(queue),
        pinned_(create<cl::Buffer>("pinning memory", queue.context(), CL_MEM_ALLOC_HOST_PTR, staging_bytes, nullptr)) {
    cl_int status = CL_SUCCESS;
    staging_ = queue.commands().enqueueMapBuffer(pinned_, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, staging_bytes,
                                                 nullptr, nullptr, &status);
    check(status, "pinning memory");
  }
  MappedChannel(const MappedChannel&) = delete;
  MappedChannel& operator=(const MappedChannel&) = delete;
  ~MappedChannel() override { queue_.commands().enqueueUnmapMemObject(pinned_, staging_); }

 private:
  std::byte* staging() override { return static_cast<std::byte*>(staging_); }
  void copy(void* to, const void* from, Count bytes) override { last_ = queue_.transfer(to, from, bytes); }

  /// On the host, since no kernel can read a buffer while it is mapped.
  void widen(double* to, const float* from, Count size) override {
    const std::vector<double> wide(from, from + size);
    copy(to, wide.data(), size * size_of<double>);
    wait();
  }

  void wait() override {
    if (last_() != nullptr) check(last_.wait(), "copying");
  }

  Queue& queue_;
  cl::Buffer pinned_;
  void* staging_ = nullptr;
  cl::Event last_;
};

}  // namespace

std::unique_ptr<Channel> make_channel(Queue& queue, std::atomic<Count>& transferred) {
  return std::make_unique<MappedChannel>(queue, transferred);
}

}  // namespace dspmv::opencl
