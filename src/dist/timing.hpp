#pragma once

#include <functional>
#include <vector>

#include "device/context.hpp"

namespace dspmv {

double median(std::vector<double> samples);

/// Collective. Runs `prepare` and `work` once to warm up, then `samples` times more with the device timing `work`.
/// Returns the median over the samples of the slowest rank's seconds.
double median_seconds(const Context& context, Count samples, const std::function<void()>& prepare,
                      const std::function<void()>& work);

}  // namespace dspmv
