#include "problems/least_squares.hpp"

#include "core/scaling.hpp"
#include "dist/vector/norms.hpp"

namespace dspmv {
namespace {

/// Collective. In two steps if the factor itself would leave the range of a double.
template <Scalar T>
void multiply_by_power_of_two(Vector<T>& x, int exponent) {
  Device& device = *x.context().device;
  collectively(x.context().comm, [&] {
    while (exponent != 0) {
      const int step = std::clamp(exponent, -1000, 1000);
      const Buffer<T> scaled = device.kernels<T>().csr().scaled(x.view(), std::ldexp(1.0, step));
      device.copy(x.view().data, scaled.data(), scaled.bytes());
      exponent -= step;
    }
  });
}

template <Scalar T>
void require_in_range(long double largest) {
  if (largest > std::numeric_limits<Real<T>>::max()) {
    throw SharedError(failure("x overflows {}; scale A up or b down", precision_name<T>));
  }
  if (largest > 0 && largest < std::numeric_limits<Real<T>>::min()) {
    throw SharedError(failure("x underflows {}; scale A down or b up", precision_name<T>));
  }
}

}  // namespace

template <Scalar T>
LeastSquaresProblem<T>::LeastSquaresProblem(LinearMap<T>& a, Vector<T> b, const LsqrRequest& request)
    : a_(a.normalized({true, !request.column_norms, request.damp, request.tolerance})),
      b_(std::move(b)),
      rhs_exponent_(exponent_for(max_norm(b_))) {
  multiply_by_power_of_two(b_, -rhs_exponent_);
  settings_.damp = std::ldexp(request.damp, -a_.exponent);
  settings_.condition_limit = request.condition_limit;
  if (request.iterations && !request.condition_limit) settings_.condition_limit = INFINITY;
  if (request.iterations || request.tolerance) {
    settings_.tolerance = std::max<double>(request.tolerance.value_or(0), std::numeric_limits<Real<T>>::epsilon());
  }
  settings_.most_iterations = request.iterations.value_or(request.max_iterations.value_or(settings_.most_iterations));
  settings_.frobenius = std::hypot(a_.frobenius, settings_.damp * std::sqrt(a.cols().total()));
  if (request.column_norms) scale_columns(*request.column_norms);
}

template <Scalar T>
void LeastSquaresProblem<T>::scale_columns(std::span<const long double> norms) {
  const Context& context = a_.plain->context();
  const long double unit = std::ldexp(1.0L, -a_.exponent);
  std::vector<T> scales = collectively(context.comm, [&] { return std::vector<T>(norms.size()); });
  double squares = 0;
  for (std::size_t j = 0; j < norms.size(); ++j) {
    const double length = std::hypot(static_cast<double>(norms[j] * unit), settings_.damp);
    const double scale = length >= std::numeric_limits<Real<T>>::min() ? 1 / length : 1;
    squares += std::pow(scale * length, 2);
    scales[j] = static_cast<Real<T>>(scale);
  }
  settings_.frobenius = std::sqrt(context.comm.sum(squares));
  column_scales_.emplace(context, a_.plain->domain(), scales);
}

template <Scalar T>
LsqrResult<T> LeastSquaresProblem<T>::solve(Vector<T>& x, const Monitor<T>& monitor) {
  const int exponent = rhs_exponent_ - a_.exponent;
  LsqrSettings<T> settings = settings_;
  if (column_scales_) settings.scales = &*column_scales_;
  multiply_by_power_of_two(x, -exponent);
  LsqrResult<T> result = solve_by_lsqr(*a_.plain, *a_.adjoint, b_, x, settings, monitor);
  require_in_range<T>(std::ldexp(static_cast<long double>(max_norm(x)), exponent));
  multiply_by_power_of_two(x, exponent);
  return result;
}

DSPMV_INSTANTIATE_CLASS(LeastSquaresProblem);

}  // namespace dspmv
