#include "solvers/eigen/results.hpp"

#include <numeric>

#include "core/threads.hpp"
#include "dist/vector/units.hpp"
#include "solvers/krylov/dense_matrix.hpp"

namespace dspmv {
namespace {

/// The largest element of a vector. Among elements that are as large to within the accuracy of a vector, as symmetry
/// makes them, it is the first.
template <Scalar T>
struct Leader {
  T value = 0;
  T* place = nullptr;  ///< Null on all ranks but the one that holds it.
};

/// Collective.
template <Scalar T>
Leader<T> leader_of(const Comm& comm, std::vector<T>& stretch) {
  constexpr auto margin = by_precision<T>(1e-3, 1e-6);
  const std::vector<Real<T>> peaks = map_ranges(std::ssize(stretch), [&](Range part) {
    return std::transform_reduce(stretch.begin() + part.begin, stretch.begin() + part.end, Real<T>{0}, std::ranges::max,
                                 [](T element) { return magnitude(element); });
  });
  const double bar = (1 - margin) * comm.max(peaks.empty() ? 0 : std::ranges::max(peaks));
  const auto reaches_bar = [&](auto element) { return magnitude(element) >= bar; };
  const Count skipped = (std::ranges::find_if(peaks, reaches_bar) - peaks.begin()) * task_elements;
  const auto mine = std::find_if(stretch.begin() + std::min(skipped, std::ssize(stretch)), stretch.end(), reaches_bar);
  const std::vector<T> leaders = comm.all_gather(mine == stretch.end() ? T{0} : *mine);
  for (int rank = 0; rank < comm.size(); ++rank) {
    if (leaders[rank] != 0) return {leaders[rank], rank == comm.rank() ? &*mine : nullptr};
  }
  return {};
}

/// Collective. Turns the i-th vector of each side by the factor that makes the leader of the first real and positive.
template <Scalar T>
void fix_phase(const Comm& comm, std::vector<HostColumns<T>>& sides, std::size_t i) {
  const Leader<T> leader = leader_of(comm, sides[0][i]);
  const Wide<T> factor = conj(from_standard(phase_of(to_standard<Wide<T>>(leader.value))));
  if (factor == 1) return;
  for (HostColumns<T>& side : sides) {
    parallel_ranges(std::ssize(side[i]), [&](Range part) {
      for (T& element : std::span(side[i]).subspan(part.begin, part.size())) element = static_cast<T>(factor * element);
    });
  }
  if (leader.place != nullptr) *leader.place = magnitude(leader.value);  // rounding has left it an imaginary part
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
  std::ranges::stable_sort(results.order, {}, [&](int i) {
    return std::pair(is_singular ? -spectrum.values[i] : spectrum.values[i], spectrum.value(i).imag());
  });
  for (const int i : results.order) {
    results.values.push_back(scaled_back(spectrum.values[i], exponent, "a value"));
    results.residuals.push_back(scaled_back(spectrum.residuals[i], exponent, "a residual"));
    if (spectrum.conditions.empty()) continue;
    results.imaginary_parts.push_back(scaled_back(spectrum.imaginary_parts[i], exponent, "a value"));
    results.conditions.push_back(spectrum.conditions[i]);
  }
  for (Basis<T>& basis : spectrum.bases) results.sides.push_back(columns_of(basis, results.order));
  for (std::size_t i = 0; i < results.order.size(); ++i) fix_phase(comm, results.sides, i);
  spectrum.bases.clear();
  return results;
}

DSPMV_INSTANTIATE(take_results);

}  // namespace dspmv
