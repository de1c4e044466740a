#include "partition/halo_plan.hpp"

#include <limits>
#include <set>

namespace dspmv {
namespace {

std::vector<NeighborRange> neighbor_ranges(std::span<const Count> counts) {
  std::vector<NeighborRange> neighbors;
  Count at = 0;
  for (int rank = 0; rank < std::ssize(counts); ++rank) {
    if (counts[rank] > 0) neighbors.push_back({rank, {at, at + counts[rank]}});
    at += counts[rank];
  }
  return neighbors;
}

/// Collective. `counts` are this rank's ghosts by their owners.
bool chooses_to_gather(const Comm& comm, const Partition& owners, std::span<const Count> counts) {
  const std::vector<std::string> hosts = comm.all_gather_text(host_name());
  Traffic mine;
  for (int rank = 0; rank < comm.size(); ++rank) {
    mine = mine + Traffic{counts[rank], hosts[rank] == hosts[comm.rank()] ? 0 : counts[rank]};
  }
  const auto nodes = static_cast<int>(std::set(hosts.begin(), hosts.end()).size());
  return is_worth_gathering(owners, comm.sum(mine), comm.size() / nodes);
}

}  // namespace

std::vector<Count> counts_by_rank(const Comm& comm, std::span<const NeighborRange> neighbors) {
  std::vector<Count> counts(comm.size());
  for (const NeighborRange& neighbor : neighbors) counts[neighbor.rank] = neighbor.items.size();
  return counts;
}

Traffic gathering_traffic(Count slot, int ranks, int ranks_in_a_node) {
  return {slot * (ranks - 1), slot * std::max(0, ranks - ranks_in_a_node) / ranks_in_a_node};
}

bool is_worth_gathering(const Partition& owners, Traffic ghosts, int ranks_in_a_node) {
  constexpr Count least_elements = Count{1} << 16U;  // below which only the latency counts
  constexpr Count spare_elements = Count{1} << 27U;  // that a rank can hold without needing them
  const int ranks = owners.ranks();
  const Count gathered = owners.largest() * ranks;
  if (ranks == 1 || owners.total() < least_elements) return false;
  if (gathered >
      std::min<Count>(std::numeric_limits<LocalIndex>::max(), spare_elements + (2 * ghosts.values / ranks))) {
    return false;
  }
  // In the time that NVLink takes for a value. A network adapter takes ten, and packing about a half.
  const auto on_links = [](Traffic traffic) {
    return std::max(traffic.values - traffic.far_values, 10 * traffic.far_values);
  };
  return on_links(ghosts) + (ghosts.values / 2) >=
         ranks * on_links(gathering_traffic(owners.largest(), ranks, ranks_in_a_node));
}

HaloPlan plan_halo(const Comm& comm, const Partition& owners, std::span<const Index> ghosts) {
  const std::vector<Count> counts = owners.counts_by_owner(ghosts);
  const Received<Index> requests = comm.exchange(ghosts, counts);
  const bool is_gathered = chooses_to_gather(comm, owners, counts);

  return collectively(comm, [&] {
    HaloPlan plan{neighbor_ranges(counts), std::ssize(ghosts), neighbor_ranges(requests.counts), {}};
    const Index first = owners.range(comm.rank()).begin;
    plan.shared.reserve(requests.items.size());
    for (const Index element : requests.items) plan.shared.push_back(static_cast<LocalIndex>(element - first));
    if (!is_gathered) return plan;

    plan.slot = owners.largest();
    for (const Index ghost : ghosts) {
      const int owner = owners.owner(ghost);
      plan.gathered_ghosts.push_back((owner * plan.slot) + ghost - owners.range(owner).begin);
    }
    return plan;
  });
}

}  // namespace dspmv
