#include "partition/halo_plan.hpp"

namespace dspmv {
namespace {

std::vector<Leg> legs_of(std::span<const Count> counts) {
  std::vector<Leg> legs;
  Count at = 0;
  for (int rank = 0; rank < std::ssize(counts); ++rank) {
    if (counts[rank] > 0) legs.push_back({rank, {at, at + counts[rank]}});
    at += counts[rank];
  }
  return legs;
}

}  // namespace

HaloPlan plan_halo(const Comm& comm, const Partition& owners, std::span<const Index> ghosts) {
  std::vector<Count> counts(comm.size());
  for (const Index ghost : ghosts) ++counts[owners.owner(ghost)];
  const Received<Index> requests = comm.exchange(ghosts, counts);

  return collectively(comm, [&] {
    HaloPlan plan{legs_of(counts), std::ssize(ghosts), legs_of(requests.counts), {}};
    const Index first = owners.range(comm.rank()).begin;
    plan.shared.reserve(requests.items.size());
    for (const Index element : requests.items) plan.shared.push_back(static_cast<LocalIndex>(element - first));
    return plan;
  });
}

}  // namespace dspmv
