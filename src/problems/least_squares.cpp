#include "problems/least_squares.hpp"

#include "core/scaling.hpp"
#include "dist/vector/norms.hpp"
#include "problems/rescaling.hpp"

namespace dspmv {

template <Scalar T>
LeastSquaresProblem<T>::LeastSquaresProblem(LinearMap<T>& a, Vector<T> b, const LsqrRequest& request)
    : a_(a.normalized({true, !request.column_norms, request.damp, request.tolerance})),
      b_(std::move(b)),
      rhs_exponent_(exponent_for(max_norm(b_))) {
  multiply_by_power_of_two(b_.context(), b_.view(), -rhs_exponent_);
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
  multiply_by_power_of_two(x.context(), x.view(), -exponent);
  LsqrResult<T> result = solve_by_lsqr(*a_.plain, *a_.adjoint, b_, x, settings, monitor);
  scale_solution_back(x.context(), x.view(), exponent);
  return result;
}

DSPMV_INSTANTIATE_CLASS(LeastSquaresProblem);

}  // namespace dspmv
