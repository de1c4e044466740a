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
std::vector<double> on_host(const Vector<T>& x) {
  std::vector<double> elements;
  for (const T element : x.local_part()) elements.push_back(real_part(element));
  return elements;
}

/// With the masses for weights.
template <Scalar T>
PencilScales plain_scales(const Vector<T>& lengths, double norm, const MassMatrix<T>* mass) {
  PencilScales scales{.lengths = on_host(lengths), .norm = norm, .rows_with_mass = lengths.layout().total()};
  if (mass != nullptr) {
    scales.masses = mass->diagonal();
    scales.mass_norm = mass->longest_row();
    scales.rows_with_mass = mass->rows_with_mass();
  }
  scales.weights = mass != nullptr ? scales.masses : std::vector<double>(scales.lengths.size(), 1);
  find_stiffnesses(lengths.context().comm, scales.weights, scales);
  const bool is_exact = mass == nullptr || mass->is_diagonal();
  scales.infinity = scales.stiffest * (is_exact ? 1e20 : 0.01 / std::numeric_limits<Real<T>>::epsilon());
  return scales;
}

/// A Lagrange multiplier may have any unit, so the length of its row says nothing. What counts is its stiffness through
/// its neighbours, which is the sum of |a[i][j]|^2 / length[j].
template <Scalar T>
void rescale_multipliers(const DistributedCsr<T>& a, int exponent, Operator<T>& product, PencilScales& scales) {
  const Pencil<T> pencil{product, nullptr, scales};
  const Vector<T> roots = pencil.vector_of([&](auto i) { return std::sqrt(scales.lengths[i]); });
  const std::vector<double> through =
      on_host(estimate_row_lengths<T>(*a.context, a.rows(), a.rows(), 1, [&](Vector<T>& x, Vector<T>& y) {
        divide_each(x, roots);
        product.apply(x, y);
      }));
  const std::vector<double> diagonal = on_host(diagonal_of(a));
  for (std::size_t i = 0; i < through.size(); ++i) {
    const double own = std::ldexp(std::abs(diagonal[i]), -exponent);
    if (scales.masses[i] == 0 && own < 1e-3 * scales.lengths[i]) scales.lengths[i] = own + (through[i] * through[i]);
  }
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
PencilScales hermitian_scales(const DistributedCsr<T>& a, const NormalizedMap<T>& scaled, const MassMatrix<T>* mass) {
  const Vector<T> lengths = row_lengths_of(a, scaled.exponent);
  PencilScales scales = plain_scales(lengths, max_norm(lengths), mass);
  if (scales.rows_with_mass < a.rows().total()) rescale_multipliers(a, scaled.exponent, *scaled.plain, scales);
  const std::vector<double> couplings = couplings_of(a);
  for (std::size_t i = 0; i < couplings.size(); ++i) {
    double& weight = scales.weights[i];
    const bool is_held = weight == 0 || scales.lengths[i] > 1e3 * std::ldexp(couplings[i], -scaled.exponent);
    if (is_held) weight = std::max(weight, scales.lengths[i] / (PencilScales::held_stiffness * scales.typical));
  }
  return scales;
}

template <Scalar T>
PencilScales general_scales(const DistributedCsr<T>& a, int exponent, const MassMatrix<T>* mass) {
  const Vector<T> lengths = row_lengths_of(transposed_csr(a), exponent);
  PencilScales scales = plain_scales(lengths, max_norm(lengths), mass);
  std::ranges::fill(scales.weights, 1);  // a condition number accounts for the mass
  return scales;
}

template <Scalar T>
PencilScales estimate_scales(Operator<T>& a, const MassMatrix<T>* mass) {
  double norm = 0;
  const auto multiply = [&](const Vector<T>& x, Vector<T>& y) {
    a.apply(x, y);
    norm = std::max(norm, two_norm(y) / two_norm(x));
  };
  const Vector<T> lengths = estimate_row_lengths<T>(a.context(), a.domain(), a.range(), 1, multiply);
  return plain_scales(lengths, norm, mass);
}

DSPMV_INSTANTIATE(survey_diagonal);
DSPMV_INSTANTIATE(hermitian_scales);
DSPMV_INSTANTIATE(general_scales);
DSPMV_INSTANTIATE(estimate_scales);

}  // namespace dspmv
