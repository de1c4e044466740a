#include "problems/eigen/scales.hpp"

#include "problems/matrix_survey.hpp"
#include "solvers/row_lengths.hpp"

namespace dspmv {
namespace {

/// Finds the three stiffnesses, each to within a factor of two.
void find_stiffnesses(const Comm& comm, const std::vector<double>& masses, PencilScales& scales) {
  constexpr Count few = 16;
  using Limits = std::numeric_limits<double>;
  constexpr int least = Limits::min_exponent - Limits::digits;
  std::vector<Count> counts(Limits::max_exponent - least);
  for (std::size_t i = 0; i < masses.size(); ++i) {
    const double stiffness = scales.lengths[i] / masses[i];
    if (stiffness > 0 && std::isfinite(stiffness)) ++counts[std::ilogb(stiffness) - least];
  }
  counts = comm.sum_each(std::move(counts));
  std::inclusive_scan(counts.begin(), counts.end(), counts.begin());
  const Count rows = counts.back();
  if (rows == 0) return;
  const auto of_row = [&](Count place) {
    return std::ldexp(1.5, least + static_cast<int>(std::ranges::upper_bound(counts, place) - counts.begin()));
  };
  scales.softest = of_row(std::min(few, rows / few));
  scales.typical = of_row((rows - 1) / 2);
  scales.stiffest = of_row(rows - 1);
}

template <Scalar T>
PencilScales scales_from(const Vector<T>& lengths, double norm, const MassMatrix<T>* mass, const auto& is_penalty) {
  PencilScales scales{.norm = norm, .rows_with_mass = lengths.layout().total()};
  for (const T length : lengths.local_part()) scales.lengths.push_back(real_part(length));
  scales.weights = mass != nullptr ? mass->diagonal() : std::vector<double>(scales.lengths.size(), 1);
  if (mass != nullptr) {
    scales.mass_norm = mass->longest_row();
    scales.rows_with_mass = mass->rows_with_mass();
  }
  find_stiffnesses(lengths.context().comm, scales.weights, scales);
  for (std::size_t i = 0; i < scales.weights.size(); ++i) {
    double& weight = scales.weights[i];
    if (weight > 0 && !is_penalty(i, scales.lengths[i])) continue;
    weight = std::max(weight, scales.lengths[i] / (PencilScales::held_stiffness * scales.typical));
  }
  return scales;
}

}  // namespace

template <Scalar T>
DiagonalSurvey survey_diagonal(const DistributedCsr<T>& a) {
  const Vector<T> diagonal = diagonal_of(a);
  Vector<T> sizes = Vector<T>::zeros(*a.context, a.rows());
  keep_largest(diagonal, sizes);
  const double contrast = max_norm(sizes) / least_positive(sizes);
  // The signs, of which each zero or negative one lowers the sum.
  Vector<T> signs = copy_of(diagonal);
  divide_each(signs, sizes);
  divide_each(sizes, copy_of(sizes));
  return {real_part(dot(sizes, signs).value()) > static_cast<double>(a.rows().total()) - 0.5, contrast};
}

template <Scalar T>
PencilScales scales_of(const DistributedCsr<T>& a, int exponent, const MassMatrix<T>* mass) {
  const Vector<T> lengths = row_lengths_of(a, exponent);
  const std::vector<double> couplings = couplings_of(a);
  return scales_from(lengths, max_norm(lengths), mass,
                     [&](std::size_t i, double length) { return length > 1e3 * std::ldexp(couplings[i], -exponent); });
}

template <Scalar T>
PencilScales estimate_scales(Operator<T>& a, const MassMatrix<T>* mass) {
  double norm = 0;
  const auto multiply = [&](const Vector<T>& x, Vector<T>& y) {
    a.apply(x, y);
    norm = std::max(norm, two_norm(y) / two_norm(x));
  };
  const Vector<T> lengths = estimate_row_lengths<T>(a.context(), a.domain(), a.range(), 1, multiply);
  return scales_from(lengths, norm, mass, [](std::size_t /*row*/, double /*length*/) { return false; });
}

DSPMV_INSTANTIATE(survey_diagonal);
DSPMV_INSTANTIATE(scales_of);
DSPMV_INSTANTIATE(estimate_scales);

}  // namespace dspmv
