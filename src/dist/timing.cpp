#include "dist/timing.hpp"

namespace dspmv {

double median(std::vector<double> samples) {
  std::ranges::sort(samples);
  return (samples[(samples.size() - 1) / 2] + samples[samples.size() / 2]) / 2;
}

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
  return median(std::move(seconds));
}

}  // namespace dspmv
