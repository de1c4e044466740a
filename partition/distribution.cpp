#include "partition/distribution.hpp"

#include "core/text.hpp"

namespace dspmv {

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

}  // namespace dspmv
