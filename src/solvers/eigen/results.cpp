#include "solvers/eigen/results.hpp"

#include <numeric>

#include "dist/vector/units.hpp"

namespace dspmv {
namespace {

/// Collective. Whether the largest element is negative. Among elements that are as large to within the accuracy of a
/// vector, as symmetry makes them, the first one decides.
template <Scalar T>
bool leads_negative(const Comm& comm, const std::vector<T>& stretch) {
  constexpr auto margin = by_precision<T>(1e-3, 1e-6);
  T largest = 0;
  for (const T element : stretch) largest = std::max(largest, std::abs(element));
  const double bar = (1 - margin) * comm.max(largest);
  const auto mine = std::ranges::find_if(stretch, [&](T element) { return std::abs(element) >= bar; });
  for (const T leader : comm.all_gather(mine == stretch.end() ? T{0} : *mine)) {
    if (leader != 0) return leader < 0;
  }
  return false;
}

}  // namespace

template <Scalar T>
Results<T> take_results(Spectrum<T>& spectrum, int exponent) {
  const bool is_singular = spectrum.bases.size() == 2;
  const Comm comm = spectrum.bases.front().layout().comm();
  Results<T> results;
  results.sides.resize(spectrum.bases.size());
  results.order.resize(spectrum.values.size());
  std::iota(results.order.begin(), results.order.end(), 0);
  std::ranges::stable_sort(results.order, {},
                           [&](int i) { return is_singular ? -spectrum.values[i] : spectrum.values[i]; });
  for (const int i : results.order) {
    results.values.push_back(scaled_back(spectrum.values[i], exponent, "a value"));
    results.residuals.push_back(scaled_back(spectrum.residuals[i], exponent, "a residual"));
    for (std::size_t side = 0; side < results.sides.size(); ++side) {
      const Layout& layout = spectrum.bases[side].layout();
      results.sides[side].push_back(layout.to_file_order(spectrum.bases[side].local_column(i), layout.partition()));
    }
    if (!leads_negative(comm, results.sides[0].back())) continue;
    for (HostColumns<T>& side : results.sides) std::ranges::transform(side.back(), side.back().begin(), std::negate{});
  }
  spectrum.bases.clear();
  return results;
}

DSPMV_INSTANTIATE(take_results);

}  // namespace dspmv
