#pragma once

#include <numeric>
#include <span>
#include <vector>

#include "core/comm.hpp"
#include "core/csr.hpp"
#include "partition/partition.hpp"

namespace dspmv {

/// A matrix whose rows are spread over the ranks.
struct DistributedRows {
  Partition partition;
  GlobalCsr local;

  [[nodiscard]] Shape shape() const { return {partition.total(), local.cols}; }
};

/// Collective. Moves a vector that the ranks hold in consecutive stretches to the owners under `to`.
template <Plain T>
std::vector<T> repartition(const Comm& comm, const std::vector<T>& mine, const Partition& to) {
  const Index first = comm.sum_below(std::ssize(mine));
  return comm.exchange<T>(mine, to.overlaps({first, first + std::ssize(mine)})).items;
}

/// Collective. The same for rows.
GlobalCsr repartition(const Comm& comm, const GlobalCsr& mine, const Partition& to);

/// Collective. Sends each item to the owner of its `row`. Items arrive in the order of their ranks, then their own.
template <Plain Item>
std::vector<Item> send_to_owners(const Comm& comm, std::vector<Item> items, const Partition& owners) {
  if (comm.size() == 1) return items;
  std::vector<Count> counts(comm.size());
  collectively(comm, [&] {
    for (const Item& item : items) ++counts[owners.owner(item.row)];
    std::vector<Count> next(counts.size());
    std::exclusive_scan(counts.begin(), counts.end(), next.begin(), Count{0});
    std::vector<Item> grouped(items.size());
    for (const Item& item : items) grouped[next[owners.owner(item.row)]++] = item;
    items = std::move(grouped);
  });
  return comm.exchange<Item>(items, counts).items;
}

/// Collective. Assembles the matrix from entries that lie on any rank in any order. Repeats merge in the order of
/// the ranks, so the result has the same bits for any number of them.
DistributedRows distribute(const Comm& comm, std::vector<Entry> entries, Shape shape, Repeats repeats, Balance balance);

/// Collective.
DistributedRows transpose(const Comm& comm, const DistributedRows& a, Balance balance);

}  // namespace dspmv
