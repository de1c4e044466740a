#include "problems/singular_values.hpp"

#include "dist/matrix/rank_one_update.hpp"
#include "dist/vector/units.hpp"
#include "problems/eigen/request.hpp"

namespace dspmv {

template <Scalar T>
SingularValueProblem<T>::SingularValueProblem(LinearMap<T>& a, const SvdsRequest<Wide<T>>& request)
    : options_(solver_options(request, Which::largest)),
      a_(a.normalized({.needs_adjoint = true, .tolerance = request.tolerance})) {
  if (!request.means) return;
  conjugate_means_ = times_power_of_two<T>(*request.means, -a_.exponent);
  for (T& mean : *conjugate_means_) mean = conj(mean);
}

template <Scalar T>
Spectrum<T> SingularValueProblem<T>::solve(const Monitor<T>& monitor) {
  if (!conjugate_means_) return golub_kahan(*a_.plain, *a_.adjoint, options_, monitor);

  // A - ones means^T, of which a RankOneUpdate conjugates the right factor.
  const std::vector<T> ones(a_.plain->range().local_size(), T{1});
  RankOneUpdate<T> centered(*a_.plain, ones, *conjugate_means_);
  RankOneUpdate<T> centered_adjoint(*a_.adjoint, *conjugate_means_, ones);
  return golub_kahan(centered, centered_adjoint, options_, monitor);
}

DSPMV_INSTANTIATE_CLASS(SingularValueProblem);

}  // namespace dspmv
