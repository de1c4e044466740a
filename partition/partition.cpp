#include "partition/partition.hpp"

#include "core/csr.hpp"

namespace dspmv {

Index nearest_boundary(std::span<const Count> row_starts, Count entries) {
  const Count target = row_starts.front() + entries;
  auto cut = std::ranges::lower_bound(row_starts, target);
  if (target - cut[-1] < cut[0] - target) --cut;
  return cut - row_starts.begin();
}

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
  return by_entries(comm, comm.size(), std::ssize(row_starts) - 1, row_starts.back() - row_starts.front(),
                    [&](Count entries) { return nearest_boundary(row_starts, entries); });
}

Partition Partition::by_entries(const Comm& comm, int parts, Count rows, Count entries,
                                const NearestBoundary& nearest) {
  const Partition all_rows = of_sizes(comm, rows);
  const Partition all_entries = of_sizes(comm, entries);
  if (all_entries.total() == 0) return even(all_rows.total(), parts);

  // Each cut is found by the one rank that holds the entry just before it.
  const Range held = all_entries.range(comm.rank());
  std::vector<Index> cuts;
  if (comm.is_root()) cuts.push_back(0);
  collectively(comm, [&] {
    for (int part = 1; part < parts; ++part) {
      const Count ideal = Share{part, parts}.of(all_entries.total()).begin;
      if (held.contains(ideal - 1)) cuts.push_back(all_rows.range(comm.rank()).begin + nearest(ideal - held.begin));
    }
  });
  std::vector<Index> starts = comm.concatenate(cuts);
  starts.push_back(all_rows.total());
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

std::vector<Count> Partition::counts_by_owner(std::span<const Index> items) const {
  std::vector<Count> counts(ranks());
  for (const Index item : items) ++counts[owner(item)];
  return counts;
}

}  // namespace dspmv
