#include "dist/vector/norms.hpp"

#include <cmath>
#include <numeric>

#include "device/kernels.hpp"

namespace dspmv {
namespace {

/// Scaling by a power of two is exact, and brings the squares that matter close to 1.
double scale_for(double largest) {
  return std::ldexp(1.0, -std::clamp(std::ilogb(largest), -1000, 1000));
}

}  // namespace

template <Scalar T>
double largest_magnitude(const Context& context, View<const T> part) {
  context.synchronize();
  const std::vector<double> largest = context.comm.all_gather(context.device->kernels<T>().largest_magnitude(part));
  return std::accumulate(largest.begin(), largest.end(), 0.0, larger_or_nan);
}

template <Scalar T>
double root_of_squares(const Context& context, View<const T> part) {
  const double largest = largest_magnitude(context, part);
  if (largest == 0 || !std::isfinite(largest)) return largest;
  const double scale = scale_for(largest);
  return std::sqrt(context.comm.sum(context.device->kernels<T>().sum_of_squares(part, scale))) / scale;
}

template <Scalar T>
double local_two_norm(Device& device, View<const T> x) {
  const double largest = device.kernels<T>().largest_magnitude(x);
  if (largest == 0 || !std::isfinite(largest)) return largest;
  const double scale = scale_for(largest);
  return std::sqrt(device.kernels<T>().sum_of_squares(x, scale)) / scale;
}

DSPMV_INSTANTIATE(largest_magnitude);
DSPMV_INSTANTIATE(root_of_squares);
DSPMV_INSTANTIATE(local_two_norm);

}  // namespace dspmv
