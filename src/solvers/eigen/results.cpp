#include "solvers/eigen/results.hpp"

#include <numeric>

#include "core/threads.hpp"
#include "dist/vector/units.hpp"

namespace dspmv {
namespace {

/// Collective. Whether the largest element is negative. Among elements that are as large to within the accuracy of a
/// vector, as symmetry makes them, the first one decides.
template <Scalar T>
bool leads_negative(const Comm& comm, const std::vector<T>& stretch) {
  constexpr auto margin = by_precision<T>(1e-3, 1e-6);
  const std::vector<T> peaks = map_ranges(std::ssize(stretch), [&](Range part) {
    const auto magnitude = [](T element) { return std::abs(element); };
    return std::transform_reduce(stretch.begin() + part.begin, stretch.begin() + part.end, T{0}, std::ranges::max,
                                 magnitude);
  });
  const double bar = (1 - margin) * comm.max(peaks.empty() ? 0 : std::ranges::max(peaks));
  const auto reaches_bar = [&](T element) { return std::abs(element) >= bar; };
  const Count skipped = (std::ranges::find_if(peaks, reaches_bar) - peaks.begin()) * task_elements;
  const auto mine = std::find_if(stretch.begin() + std::min(skipped, std::ssize(stretch)), stretch.end(), reaches_bar);
  for (const T leader : comm.all_gather(mine == stretch.end() ? T{0} : *mine)) {
    if (leader != 0) return leader < 0;
  }
  return false;
}

/// Collective. This rank's stretch of these columns, in the file's order.
template <Scalar T>
HostColumns<T> columns_of(Basis<T>& basis, std::span<const int> order) {
  const Layout& layout = basis.layout();
  HostColumns<T> columns(order.size());
  collectively(layout.comm(), [&] {
    parallel_for(std::ssize(columns),
                 [&](const Task& task) { columns[task.index] = large_vector<T>(layout.local_size()); });
  });
  for (std::size_t i = 0; i < order.size(); ++i) {
    basis.fetch(order[i], columns[i]);
    if (layout.is_reordered()) columns[i] = layout.to_file_order(columns[i], layout.partition());
  }
  return columns;
}

}  // namespace

template <Scalar T>
Results<T> take_results(Spectrum<T>& spectrum, int exponent) {
  const bool is_singular = spectrum.bases.size() == 2;
  const Comm comm = spectrum.bases.front().layout().comm();
  Results<T> results;
  results.order.resize(spectrum.values.size());
  std::iota(results.order.begin(), results.order.end(), 0);
  std::ranges::stable_sort(results.order, {},
                           [&](int i) { return is_singular ? -spectrum.values[i] : spectrum.values[i]; });
  for (const int i : results.order) {
    results.values.push_back(scaled_back(spectrum.values[i], exponent, "a value"));
    results.residuals.push_back(scaled_back(spectrum.residuals[i], exponent, "a residual"));
  }
  for (Basis<T>& basis : spectrum.bases) results.sides.push_back(columns_of(basis, results.order));
  for (std::size_t i = 0; i < results.order.size(); ++i) {
    if (!leads_negative(comm, results.sides[0][i])) continue;
    for (HostColumns<T>& side : results.sides) {
      parallel_ranges(std::ssize(side[i]), [&](Range part) {
        for (T& element : std::span(side[i]).subspan(part.begin, part.size())) element = -element;
      });
    }
  }
  spectrum.bases.clear();
  return results;
}

DSPMV_INSTANTIATE(take_results);

}  // namespace dspmv
