#include "dist/timing.hpp"

namespace dspmv {

double median_seconds(const Context& context, Count samples, const std::function<void()>& prepare,
                      const std::function<void()>& work) {
  const std::unique_ptr<DeviceTimer> timer = context.device->make_timer();
  const auto sample = [&] {
    prepare();
    context.comm.barrier();
    timer->start();
    work();
    timer->stop();
    context.synchronize();
    return context.comm.max(timer->seconds());
  };
  sample();
  std::vector<double> seconds(samples);
  std::ranges::generate(seconds, sample);
  std::ranges::sort(seconds);
  return (seconds[(samples - 1) / 2] + seconds[samples / 2]) / 2;
}

}  // namespace dspmv
