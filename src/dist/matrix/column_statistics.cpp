#include "dist/matrix/column_statistics.hpp"

#include <cmath>

namespace dspmv {
namespace {

using Sum = long double;  // no square of a double leaves its range

/// Calls `visit(value, slot)` for each entry. The slots number the owned columns, and then the ghosts.
void for_each_value(auto& a, const auto& visit) {
  for (Count k = 0; k < a.owned.entries(); ++k) visit(a.owned.values[k], a.owned.columns[k]);
  for (Count k = 0; k < a.boundary.entries(); ++k) visit(a.boundary.values[k], a.owned.cols + a.boundary.columns[k]);
}

std::vector<Count> counts_of(const Comm& comm, std::span<const NeighborRange> neighbors) {
  std::vector<Count> counts(comm.size());
  for (const NeighborRange& neighbor : neighbors) counts[neighbor.rank] = neighbor.items.size();
  return counts;
}

/// Collective. For each slot, the sum of `term(value, slot)` over that column's entries on all ranks.
template <Scalar T>
std::vector<Sum> sum_by_column(const SplitMatrix<T>& a, const auto& term) {
  const Comm& comm = a.cols.comm();
  std::vector<Sum> sums = collectively(comm, [&] { return std::vector<Sum>(a.owned.cols + a.halo.ghosts); });
  for_each_value(a, [&](T value, Count slot) { sums[slot] += term(Sum{value}, slot); });

  const std::span<Sum> ghosts = std::span(sums).subspan(a.owned.cols);
  std::vector<Sum> shared = comm.exchange<Sum>(ghosts, counts_of(comm, a.halo.ghost_ranges)).items;
  for (std::size_t i = 0; i < shared.size(); ++i) sums[a.halo.shared[i]] += shared[i];
  for (std::size_t i = 0; i < shared.size(); ++i) shared[i] = sums[a.halo.shared[i]];
  std::ranges::copy(comm.exchange<Sum>(shared, counts_of(comm, a.halo.shared_ranges)).items, ghosts.begin());
  return sums;
}

}  // namespace

template <Scalar T>
Centering center_full_columns(SplitMatrix<T>& a) {
  const auto rows = static_cast<Sum>(a.rows.total());
  const auto find_means = [&] { return sum_by_column(a, [&](Sum value, Count) { return value / rows; }); };
  const std::vector<Sum> counts = sum_by_column(a, [](Sum, Count) { return 1; });
  const std::vector<Sum> means = find_means();
  for_each_value(a, [&](T& value, Count slot) {
    if (counts[slot] == rows) value -= static_cast<T>(means[slot]);
  });
  const std::vector<Sum> left = find_means();
  const std::vector<Sum> spreads =
      sum_by_column(a, [&](Sum value, Count slot) { return (value - left[slot]) * (value - left[slot]); });

  Sum squares = 0;
  for (Count j = 0; j < a.owned.cols; ++j) squares += spreads[j] + (rows - counts[j]) * left[j] * left[j];
  return {{means.begin(), means.begin() + a.owned.cols},
          {left.begin(), left.begin() + a.owned.cols},
          a.cols.comm().sum(squares)};
}

template <Scalar T>
std::vector<double> column_norms(const SplitMatrix<T>& a) {
  const std::vector<Sum> squares = sum_by_column(a, [](Sum value, Count) { return value * value; });
  std::vector<double> norms(a.owned.cols);
  for (Count j = 0; j < a.owned.cols; ++j) norms[j] = static_cast<double>(std::sqrt(squares[j]));
  return norms;
}

DSPMV_INSTANTIATE(center_full_columns);
DSPMV_INSTANTIATE(column_norms);

}  // namespace dspmv
