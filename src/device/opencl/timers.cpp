#include "device/opencl/timers.hpp"

namespace dspmv::opencl {
namespace {

class MarkerTimer final : public DeviceTimer {
 public:
  MarkerTimer(Queue& queue, bool adds_up) : queue_(queue), adds_up_(adds_up) {}

  void start() override {
    if (!adds_up_) spans_.clear();
    while (!spans_.empty() && spans_.front().stop.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>() == CL_COMPLETE) {
      earlier_seconds_ += spans_.front().seconds();
      spans_.pop_front();
    }
    start_ = mark();
  }

  void stop() override { spans_.push_back({start_, mark()}); }

  [[nodiscard]] double seconds() const override {
    double total = earlier_seconds_;
    for (const Span& span : spans_) total += span.seconds();
    return total;
  }

 private:
  struct Span {
    cl::Event start;
    cl::Event stop;

    [[nodiscard]] double seconds() const {
      const cl_ulong begin = start.getProfilingInfo<CL_PROFILING_COMMAND_END>();
      return 1e-9 * static_cast<double>(std::max(begin, stop.getProfilingInfo<CL_PROFILING_COMMAND_END>()) - begin);
    }
  };

  cl::Event mark() {
    cl::Event event;
    check(queue_.commands().enqueueMarkerWithWaitList(nullptr, &event), "reading the device's clock");
    check(queue_.commands().flush(), "reading the device's clock");
    return event;
  }

  Queue& queue_;
  bool adds_up_;
  cl::Event start_;
  std::deque<Span> spans_;
  double earlier_seconds_ = 0;
};

}  // namespace

std::unique_ptr<DeviceTimer> make_timer(Queue& queue, bool adds_up) {
  return std::make_unique<MarkerTimer>(queue, adds_up);
}

}  // namespace dspmv::opencl
