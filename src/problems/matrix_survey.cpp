#include "problems/matrix_survey.hpp"

namespace dspmv {
namespace {

/// Collective. Of the diagonal, in the rows that have other entries too.
template <Scalar T>
bool has_one_sign_where_coupled(const DistributedCsr<T>& a) {
  const Comm& comm = a.context->comm;
  const std::vector<T> diagonal = diagonal_of(a).local_part();
  const std::vector<double> couplings = couplings_of(a);
  Count positive = 0;
  Count others = 0;
  for (std::size_t row = 0; row < diagonal.size(); ++row) {
    if (couplings[row] > 0) ++(real_part(diagonal[row]) > 0 ? positive : others);
  }
  return std::min(comm.sum(positive), comm.sum(others)) == 0;
}

}  // namespace

template <Scalar T>
MatrixSurvey survey_matrix(const DistributedCsr<T>& a, int exponent) {
  const Comm& comm = a.context->comm;
  const std::vector<RowTally> tallies = comm.all_gather(collectively(comm, [&] {
    const DeviceColumnMap map(a.device(), a.map());
    return a.kernels().statistics().tally_rows(placed(a, map), std::ldexp(1.0, -exponent));
  }));
  const auto total = [&](double RowTally::* member) {
    return std::accumulate(tallies.begin(), tallies.end(), 0.0,
                           [&](double sum, const RowTally& tally) { return sum + tally.*member; });
  };

  // A method converges as if the matrix were Hermitian long before that holds to the last bit.
  constexpr auto harmless = by_precision<T>(1e-6, 1e-12);
  const double skew = std::hypot(total(&RowTally::skew_re), total(&RowTally::skew_im));
  MatrixSurvey survey{.is_hermitian = skew <= harmless * std::sqrt(total(&RowTally::skew_squares)),
                      .diagonal = Diagonal::one_sign,
                      .annihilates_constants = total(&RowTally::unbalanced) == 0};
  if (total(&RowTally::positive) * total(&RowTally::negative) > 0 || total(&RowTally::imaginary) > 0) {
    survey.diagonal = Diagonal::mixed;
  }
  if (total(&RowTally::missing) > 0) survey.diagonal = Diagonal::with_zeros;
  survey.is_mixed_by_lone_rows =
      survey.is_hermitian && survey.diagonal == Diagonal::mixed && has_one_sign_where_coupled(a);
  // The root mean square of the couplings is led by the stiff rows, and that of the inverse sizes by the soft ones.
  if (const double couplings = total(&RowTally::coupling_squares); couplings > 0) {
    survey.contrast = std::sqrt(couplings * total(&RowTally::inverse_squares)) / total(&RowTally::coupled);
  }
  return survey;
}

template <Scalar T>
Vector<T> row_lengths_of(const DistributedCsr<T>& a, int exponent) {
  Vector<T> lengths(*a.context, a.rows());
  a.kernels().statistics().row_norms(a.local.view(), std::ldexp(1.0, -exponent), lengths.view().data);
  return lengths;
}

template <Scalar T>
std::vector<double> couplings_of(const DistributedCsr<T>& a) {
  return collectively(a.context->comm, [&] {
    return a.kernels().statistics().row_maxima(placed(a, DeviceColumnMap(a.device(), a.map())), true);
  });
}

DSPMV_INSTANTIATE(couplings_of);
DSPMV_INSTANTIATE(survey_matrix);
DSPMV_INSTANTIATE(row_lengths_of);

}  // namespace dspmv
