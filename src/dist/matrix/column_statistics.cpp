#include "dist/matrix/column_statistics.hpp"

#include <cmath>

namespace dspmv {
namespace {

using Sum = long double;  // no square of a double leaves its range

/// Calls `visit(value, local column)` for each entry.
void for_each_value(auto& a, const auto& visit) {
  for (Count k = 0; k < a.local.entries(); ++k) visit(a.local.values[k], a.local.columns[k]);
}

/// The part of a list by local column that this rank owns.
template <typename To>
std::vector<To> owned_part(const std::vector<Sum>& list, const ColumnMap& map) {
  return {list.begin() + map.owned_locally().begin, list.begin() + map.owned_locally().end};
}

/// Collective. For each local column, the sum of `term(value, column)` over its entries on all ranks.
template <RealScalar T>
std::vector<Sum> sum_by_column(const LocalRows<T>& a, const auto& term) {
  const Comm& comm = a.distribution->comm();
  const HaloPlan& halo = a.distribution->halo();
  const ColumnMap& map = a.distribution->map();
  auto [sums, ghosts] =
      collectively(comm, [&] { return std::pair(std::vector<Sum>(map.size()), std::vector<Sum>(halo.ghosts)); });
  for_each_value(a, [&, all = sums.data()](T value, Count column) { all[column] += term(Sum{value}, column); });

  Sum* owned = sums.data() + map.owned_locally().begin;
  for (Count i = 0; i < halo.ghosts; ++i) ghosts[i] = sums[map.local_of_ghost(i)];
  std::vector<Sum> shared = comm.exchange<Sum>(ghosts, counts_by_rank(comm, halo.ghost_ranges)).items;
  for (std::size_t i = 0; i < shared.size(); ++i) owned[halo.shared[i]] += shared[i];
  for (std::size_t i = 0; i < shared.size(); ++i) shared[i] = owned[halo.shared[i]];
  ghosts = comm.exchange<Sum>(shared, counts_by_rank(comm, halo.shared_ranges)).items;
  for (Count i = 0; i < halo.ghosts; ++i) sums[map.local_of_ghost(i)] = ghosts[i];
  return std::move(sums);
}

}  // namespace

template <RealScalar T>
Centering center_full_columns(LocalRows<T>& a) {
  const auto rows = static_cast<Sum>(a.distribution->shape().rows);
  const auto find_means = [&] { return sum_by_column(a, [&](Sum value, Count) { return value / rows; }); };
  const std::vector<Sum> counts = sum_by_column(a, [](Sum, Count) { return 1; });
  const std::vector<Sum> means = find_means();
  for_each_value(a, [&](T& value, Count column) {
    if (counts[column] == rows) value -= static_cast<T>(means[column]);
  });
  const std::vector<Sum> left = find_means();
  const std::vector<Sum> spreads =
      sum_by_column(a, [&](Sum value, Count column) { return (value - left[column]) * (value - left[column]); });

  Sum squares = 0;
  const ColumnMap& map = a.distribution->map();
  for (Count j = map.owned_locally().begin; j < map.owned_locally().end; ++j) {
    squares += spreads[j] + (rows - counts[j]) * left[j] * left[j];
  }
  return {owned_part<double>(means, map), owned_part<double>(left, map), a.distribution->comm().sum(squares)};
}

template <RealScalar T>
std::vector<long double> column_norms(const LocalRows<T>& a) {
  std::vector<Sum> norms =
      owned_part<Sum>(sum_by_column(a, [](Sum value, Count) { return value * value; }), a.distribution->map());
  for (Sum& norm : norms) norm = std::sqrt(norm);
  return norms;
}

DSPMV_INSTANTIATE(center_full_columns);
DSPMV_INSTANTIATE(column_norms);

}  // namespace dspmv
