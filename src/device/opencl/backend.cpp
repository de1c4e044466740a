#include "device/opencl/backend.hpp"

#include <cstring>

#include "core/error.hpp"
#include "core/text.hpp"
#include "core/waiting.hpp"
#include "device/opencl/channel.hpp"
#include "device/opencl/operations/operations.hpp"
#include "device/opencl/timers.hpp"

namespace dspmv::opencl {
namespace {

class OpenclDevice final : public Device {
 public:
  OpenclDevice(const DeviceInfo& info, Count capacity)
      : Device(info.title() + " with OpenCL", capacity), queue_(*this, info, capacity) {}

  const AllKernels& all_kernels() override { return kernels_; }
  [[nodiscard]] Queue& queue() { return queue_; }
  [[nodiscard]] Count largest_array() const override { return queue_.info().largest_allocation; }
  [[nodiscard]] bool can_address(const void* /*memory*/) const override { return false; }

  void copy(void* to, const void* from, Count bytes) override {
    if (bytes == 0) return;
    const Location source = queue_.memory().locate(from);
    const Location target = queue_.memory().locate(to);
    check(clEnqueueCopyBuffer(commands(), source.buffer, target.buffer, source.offset, target.offset, bytes, 0, nullptr,
                              nullptr),
          "copying");
  }
  void clear(void* memory, Count bytes) override {
    if (bytes == 0) return;
    const Location target = queue_.memory().locate(memory);
    const cl_uint zero = 0;
    const std::size_t pattern_bytes = (target.offset | bytes) % sizeof(zero) == 0 ? sizeof(zero) : 1;
    check(
        clEnqueueFillBuffer(commands(), target.buffer, &zero, pattern_bytes, target.offset, bytes, 0, nullptr, nullptr),
        "clearing memory");
  }
  void synchronize() override {
    const Waiting waiting(Wait::device);
    check(clFinish(commands()), "running a kernel");
  }
  std::unique_ptr<DeviceTimer> make_timer() override { return opencl::make_timer(queue_, false); }
  std::unique_ptr<DeviceTimer> make_total_timer() override { return opencl::make_timer(queue_, true); }

 private:
  [[nodiscard]] cl_command_queue commands() const { return queue_.commands()(); }

  void copy_and_wait(void* to, const void* from, Count bytes) override {
    const Waiting waiting(Wait::device);
    if (is_on_device(to) != is_on_device(from)) {
      check(queue_.transfer(to, from, bytes).wait(), "running a kernel");
    } else if (is_on_device(to)) {
      copy(to, from, bytes);  // which comes before any later use of either side
    } else {
      std::memcpy(to, from, bytes);
    }
  }

  std::unique_ptr<Channel> make_channel(std::atomic<Count>& transferred) override {
    return opencl::make_channel(queue_, transferred);
  }

  void* acquire(Count bytes, bool on_host) override {
    if (bytes <= largest_array()) return queue_.memory().acquire(bytes, on_host);
    throw Blame::this_rank(fmt::format(
        "an array of {} is needed, but {} allows at most {} in one allocation; use more ranks, which may share the "
        "device, --precision f32, or for spgemm a lower --memory",
        byte_size(static_cast<double>(bytes)), name(), byte_size(static_cast<double>(largest_array()))));
  }

  void release(void* memory, bool on_host) noexcept override { queue_.memory().release(memory, on_host); }

  Queue queue_;
  AllKernels kernels_ = make_all_kernels(queue_);
};

}  // namespace

std::unique_ptr<Device> open_device(const DeviceInfo& info, Count capacity) {
  return std::make_unique<OpenclDevice>(info, capacity);
}

Queue& queue_of(Device& device) {
  return dynamic_cast<OpenclDevice&>(device).queue();
}

}  // namespace dspmv::opencl
