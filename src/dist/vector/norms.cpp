#include "dist/vector/norms.hpp"

#include <cmath>
#include <numeric>

#include "device/kernels.hpp"
#include "dist/matrix/matrix.hpp"

namespace dspmv {
namespace {

/// Collective. The largest row sum of a matrix that has no negative entry.
double largest_row_sum(const Context& context, const SplitMatrix<double>& a, Orientation orientation,
                       PhaseClock& clock) {
  Matrix<double> matrix(context, a, orientation, Format::csr, clock);
  clock.enter(Phase::compute);
  const auto local_ones = collectively(context.comm, [&] { return std::vector(matrix.domain().local_size(), 1.0); });
  Vector<double> sums(context, matrix.range());
  const Vector<double> ones(context, matrix.domain(), local_ones);
  matrix.apply(ones, sums);
  return max_norm(sums);
}

/// Scaling by a power of two is exact, and brings the squares that matter close to 1.
double scale_for(double largest) {
  return std::ldexp(1.0, -std::clamp(std::ilogb(largest), -1000, 1000));
}

/// Collective.
Vector<double> as_vector(const Context& context, const std::vector<double>& values) {
  return {context, Layout(context.comm, Partition::of_sizes(context.comm, std::ssize(values))), values};
}

}  // namespace

template <Scalar T>
double max_norm(const Vector<T>& x) {
  const Context& context = x.context();
  context.synchronize();
  const std::vector<double> largest = context.comm.all_gather(context.device->kernels<T>().largest_magnitude(x.view()));
  return std::accumulate(largest.begin(), largest.end(), 0.0, larger_or_nan);
}

template <Scalar T>
double two_norm(const Vector<T>& x) {
  const double largest = max_norm(x);
  if (largest == 0 || !std::isfinite(largest)) return largest;
  const double scale = scale_for(largest);
  const Context& context = x.context();
  return std::sqrt(context.comm.sum(context.device->kernels<T>().sum_of_squares(x.view(), scale))) / scale;
}

template <Scalar T>
double local_two_norm(Device& device, View<const T> x) {
  const double largest = device.kernels<T>().largest_magnitude(x);
  if (largest == 0 || !std::isfinite(largest)) return largest;
  const double scale = scale_for(largest);
  return std::sqrt(device.kernels<T>().sum_of_squares(x, scale)) / scale;
}

MatrixNorms matrix_norms(const Context& context, SplitMatrix<double> a, PhaseClock& clock) {
  MatrixNorms norms;
  clock.enter(Phase::compute);
  for (Csr<double>* block : {&a.owned, &a.boundary}) {
    for (double& value : block->values) value = std::abs(value);
    const Vector<double> values = as_vector(context, block->values);
    norms.max = larger_or_nan(norms.max, max_norm(values));
    norms.frobenius = std::hypot(norms.frobenius, two_norm(values));
  }
  norms.inf = largest_row_sum(context, a, Orientation::plain, clock);
  norms.one = largest_row_sum(context, a, Orientation::transposed, clock);
  return norms;
}

DSPMV_INSTANTIATE(max_norm);
DSPMV_INSTANTIATE(two_norm);
DSPMV_INSTANTIATE(local_two_norm);

}  // namespace dspmv
