#include "partition/partition.hpp"

#include "core/csr.hpp"

namespace dspmv {

Partition Partition::even(Index total, int ranks) {
  std::vector<Index> starts{0};
  for (int rank = 0; rank < ranks; ++rank) starts.push_back(Share{rank, ranks}.of(total).end);
  return Partition(std::move(starts));
}

Partition Partition::on_root(Index total, int ranks) {
  std::vector<Index> starts(ranks + 1, total);
  starts[0] = 0;
  return Partition(std::move(starts));
}

Partition Partition::of_sizes(const Comm& comm, Count mine) {
  return Partition(starts_of(comm.all_gather(mine)));
}

Partition Partition::by_entries(const Comm& comm, std::span<const Count> row_starts) {
  const Partition rows = of_sizes(comm, std::ssize(row_starts) - 1);
  const Partition entries = of_sizes(comm, row_starts.back() - row_starts.front());
  if (entries.total() == 0) return even(rows.total(), comm.size());

  // Each cut is found by the one rank that holds the entry just before it.
  const Range held = entries.range(comm.rank());
  std::vector<Index> cuts;
  if (comm.is_root()) cuts.push_back(0);
  for (int rank = 1; rank < comm.size(); ++rank) {
    const Count ideal = Share{rank, comm.size()}.of(entries.total()).begin;
    if (!held.contains(ideal - 1)) continue;
    const Count target = ideal - held.begin + row_starts.front();
    auto cut = std::ranges::lower_bound(row_starts, target);
    if (target - cut[-1] < cut[0] - target) --cut;
    cuts.push_back(rows.range(comm.rank()).begin + (cut - row_starts.begin()));
  }
  std::vector<Index> starts = comm.concatenate(cuts);
  starts.push_back(rows.total());
  return Partition(std::move(starts));
}

Count Partition::largest() const {
  Count largest = 0;
  for (int rank = 0; rank < ranks(); ++rank) largest = std::max(largest, range(rank).size());
  return largest;
}

std::vector<Count> Partition::overlaps(Range items) const {
  std::vector<Count> counts(ranks());
  for (int rank = 0; rank < ranks(); ++rank) {
    counts[rank] = std::max<Count>(0, std::min(items.end, starts_[rank + 1]) - std::max(items.begin, starts_[rank]));
  }
  return counts;
}

}  // namespace dspmv
