#include "partition/halo_plan.hpp"

#include <limits>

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

bool is_worth_gathering(const Partition& owners, Count all_ghosts) {
  constexpr Count least_elements = Count{1} << 16U;  // below which only the latency counts
  const Count gathered = owners.largest() * owners.ranks();
  if (owners.ranks() == 1 || owners.total() < least_elements) return false;
  if (gathered > std::numeric_limits<LocalIndex>::max()) return false;
  // Packing an element takes about two fifths of the time in which NVLink moves it.
  return 3 * all_ghosts >= 2 * gathered * (owners.ranks() - 1);
}

HaloPlan plan_halo(const Comm& comm, const Partition& owners, std::span<const Index> ghosts) {
  const std::vector<Count> counts = owners.counts_by_owner(ghosts);
  const Received<Index> requests = comm.exchange(ghosts, counts);
  const bool is_gathered = is_worth_gathering(owners, comm.sum(std::ssize(ghosts)));

  return collectively(comm, [&] {
    HaloPlan plan{legs_of(counts), std::ssize(ghosts), legs_of(requests.counts), {}};
    const Index first = owners.range(comm.rank()).begin;
    plan.shared.reserve(requests.items.size());
    for (const Index element : requests.items) plan.shared.push_back(static_cast<LocalIndex>(element - first));
    if (!is_gathered) return plan;

    plan.slot = owners.largest();
    for (const Index ghost : ghosts) {
      const int owner = owners.owner(ghost);
      plan.gathered_ghosts.push_back(static_cast<LocalIndex>((owner * plan.slot) + ghost - owners.range(owner).begin));
    }
    return plan;
  });
}

}  // namespace dspmv
