#include "problems/spectrum.hpp"

#include "dist/matrix/rank_one_update.hpp"
#include "dist/vector/units.hpp"

namespace dspmv {
namespace {

/// An option that only one method has chooses that method.
template <Scalar T>
Method choose_method(const LinearMap<T>& a, const EigsRequest& request) {
  constexpr Index most_rows_for_dense = 128;
  if (request.method != Method::automatic) return request.method;
  if (request.max_sweeps) return Method::jacobi;
  if (request.basis || request.max_iterations || !a.has_entries()) return Method::iterative;
  return a.rows().total() <= most_rows_for_dense ? Method::jacobi : Method::iterative;
}

/// Without a tolerance, the power method judges its answer by the left vector too.
bool needs_left_vector(const EigsRequest& request) {
  return !request.is_symmetric && !request.tolerance;
}

SpectrumOptions solver_options(const auto& request, Which which) {
  SpectrumOptions options{.count = request.k, .which = which, .tolerance = request.tolerance};
  options.most_iterations = request.max_iterations.value_or(options.most_iterations);
  options.basis = request.basis;
  options.seed = request.seed;
  return options;
}

}  // namespace

template <Scalar T>
SpectrumProblem<T>::SpectrumProblem(LinearMap<T>& a, const EigsRequest& request)
    : method_(choose_method(a, request)),
      options_(solver_options(request, request.which)),
      a_(a.normalized({.needs_adjoint = needs_left_vector(request), .tolerance = request.tolerance})) {
  options_.most_sweeps = request.max_sweeps.value_or(options_.most_sweeps);
}

template <Scalar T>
SpectrumProblem<T>::SpectrumProblem(LinearMap<T>& a, const SvdsRequest<Wide<T>>& request)
    : options_(solver_options(request, Which::largest)),
      a_(a.normalized({.needs_adjoint = true, .tolerance = request.tolerance})) {
  if (!request.means) return;
  conjugate_means_ = times_power_of_two<T>(*request.means, -a_.exponent);
  for (T& mean : *conjugate_means_) mean = conj(mean);
}

template <Scalar T>
Spectrum<T> SpectrumProblem<T>::solve(const Monitor<T>& monitor) {
  if (method_ == Method::jacobi) return jacobi(*a_.plain, options_);
  if (method_ == Method::power) return power_iteration(*a_.plain, a_.adjoint.get(), options_, monitor);
  if (method_) return lanczos(*a_.plain, options_, monitor);
  if (!conjugate_means_) return golub_kahan(*a_.plain, *a_.adjoint, options_, monitor);

  // A - ones means^T, of which a RankOneUpdate conjugates the right factor.
  const std::vector<T> ones(a_.plain->range().local_size(), T{1});
  RankOneUpdate<T> centered(*a_.plain, ones, *conjugate_means_);
  RankOneUpdate<T> centered_adjoint(*a_.adjoint, *conjugate_means_, ones);
  return golub_kahan(centered, centered_adjoint, options_, monitor);
}

DSPMV_INSTANTIATE_CLASS(SpectrumProblem);

}  // namespace dspmv
