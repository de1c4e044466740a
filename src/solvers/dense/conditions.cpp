#include "solvers/dense/conditions.hpp"

namespace dspmv {
namespace {

std::vector<int> places_within(double radius, std::complex<double> center, const ComplexValues& values) {
  std::vector<int> places;
  for (int i = 0; i < std::ssize(values); ++i) {
    if (std::abs(values[i] - center) <= radius) places.push_back(i);
  }
  return places;
}

}  // namespace

template <WideScalar V>
ComplexMatrix independent_eigenvectors(const Schur<V>& schur, int count, Hand hand, const ByValue& tie) {
  ComplexMatrix vectors = schur.eigenvectors(count, hand);
  ComplexValues values(count);
  for (int i = 0; i < count; ++i) values[i] = schur.value(i);
  ComplexMatrix form = schur.form.template cast<std::complex<double>>();
  if (hand == Hand::left) form.adjointInPlace();

  for (int i = 0; i < count; ++i) {
    const std::vector<int> copies = places_within(tie(values[i]), values[i], values);
    if (copies.size() < 2 || copies.front() != i) continue;
    const ComplexMatrix basis = orthonormalized<Complex<double>>(vectors(Eigen::indexing::all, copies));
    const std::complex<double> value = hand == Hand::left ? std::conj(values[i]) : values[i];
    const ComplexMatrix residuals = dense_product<Complex<double>>(form, basis) - (value * basis);
    if (residuals.colwise().norm().maxCoeff() <= 4 * tie(values[i])) vectors(Eigen::indexing::all, copies) = basis;
  }
  return vectors;
}

std::vector<double> condition_numbers(const ComplexValues& values, const ComplexValues& left_values,
                                      const ComplexMatrix& overlaps, const ByValue& tie) {
  std::vector<double> conditions;
  std::vector<int> last_cluster;
  for (const std::complex<double> value : values) {
    const std::vector<int> cluster = places_within(tie(value), value, values);
    if (cluster.empty()) {  // its tie is not a number
      conditions.push_back(unknown_condition);
      continue;
    }
    if (std::exchange(last_cluster, cluster) == cluster) {
      conditions.push_back(conditions.back());
      continue;
    }
    // The left vector of another value is orthogonal to x, so a wrong match shows.
    std::vector<double> distances(left_values.size());
    std::ranges::transform(left_values, distances.begin(), [&](auto left) { return std::abs(left - value); });
    std::ranges::sort(distances);
    double overlap = 0;
    if (cluster.size() <= distances.size()) {
      const std::vector<int> partners = places_within(distances[cluster.size() - 1] + tie(value), value, left_values);
      const ComplexMatrix block = overlaps(partners, cluster);
      if (partners.size() >= cluster.size() && block.allFinite()) overlap = least_singular_value(block);
    }
    conditions.push_back(std::min(1 / overlap, unknown_condition));
  }
  return conditions;
}

DSPMV_INSTANTIATE_WIDE(independent_eigenvectors);

}  // namespace dspmv
