#include "partition/local_rows.hpp"

#include "core/numbering.hpp"
#include "core/text.hpp"

namespace dspmv {
namespace {

Numbering ghosts_of(const GlobalCsr& a, Range owned) {
  const auto is_ghost = [&](Index column) { return !owned.contains(column); };
  std::vector<Index> uses;
  reserve_large(uses, std::ranges::count_if(a.columns, is_ghost));
  if (uses.capacity() > 0) std::ranges::copy_if(a.columns, std::back_inserter(uses), is_ghost);
  return Numbering(uses);
}

}  // namespace

const HaloPlan& Distribution::halo() const {
  if (halo_) return *halo_;
  require_local_indices(cols_.partition(), "columns");
  return halo_.emplace(plan_halo(comm(), cols_.partition(), map_.ghosts()));
}

void require_local_indices(const Partition& partition, std::string_view what) {
  if (partition.largest() <= most_local_indices) return;
  throw SharedError(bad_input("one rank would own {} {}, and the limit is {}; use more ranks",
                              with_commas(partition.largest()), what, with_commas(most_local_indices)));
}

Partition column_partition(const Partition& rows, Index cols) {
  return rows.total() == cols ? rows : Partition::even(cols, rows.ranks());
}

template <RealScalar T>
LocalRows<T> number_columns(const GlobalCsr& a, const Layout& rows, const Layout& cols) {
  require_local_indices(rows.partition(), "rows");
  return collectively(rows.comm(), [&] {
    const Range owned = mappable_part(cols);
    const Numbering ghosts = ghosts_of(a, owned);
    auto distribution = std::make_shared<const Distribution>(rows, cols, ColumnMap(owned, ghosts.members()));
    const ColumnMap& map = distribution->map();
    const Index shift = map.owned_locally().begin - owned.begin;

    Csr<T> local{map.size(), a.starts};
    reserve_large(local.columns, a.entries());
    for (const Index column : a.columns) {
      const Index number = owned.contains(column) ? column + shift : map.local_of_ghost(ghosts.number_of(column));
      local.columns.push_back(static_cast<LocalIndex>(number));
    }
    reserve_large(local.values, a.entries());
    local.values.assign(a.values.begin(), a.values.end());
    return LocalRows<T>{std::move(distribution), std::move(local)};
  });
}

DSPMV_INSTANTIATE(number_columns);

}  // namespace dspmv
