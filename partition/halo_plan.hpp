#pragma once

#include <span>
#include <vector>

#include "core/comm.hpp"
#include "partition/partition.hpp"

namespace dspmv {

/// The stretch of a buffer that travels to or from one other rank.
struct Leg {
  int rank = 0;
  Range items;
};

/// Who needs which elements of a vector. A product sends `shared` and receives `ghosts`; a transposed product runs
/// the same legs backwards.
struct HaloPlan {
  std::vector<Leg> ghost_legs;
  Count ghosts = 0;  ///< Elements of other ranks that this one needs.

  std::vector<Leg> shared_legs;
  std::vector<LocalIndex> shared;  ///< Elements of this rank that others need, once for each of them.

  // Where the ghosts are most of the vector, a plain product gathers all of it instead, and packs nothing.
  Count slot = 0;                             ///< The room for each rank's part in that vector; else 0.
  std::vector<LocalIndex> gathered_ghosts{};  ///< Where the ghosts lie in it.
};

/// Whether an all-gather is quicker than sending the ghosts of all ranks, if they are so many.
bool is_worth_gathering(const Partition& owners, Count all_ghosts);

/// Collective. `ghosts` is ascending, without repeats, and holds nothing that this rank owns.
HaloPlan plan_halo(const Comm& comm, const Partition& owners, std::span<const Index> ghosts);

/// Collective. The elements `wanted`, which ascend, of a vector of which this rank owns `mine`.
template <Plain T = Count>
std::vector<T> look_up(const Comm& comm, const Partition& owners, std::span<const std::type_identity_t<T>> mine,
                       std::span<const Index> wanted) {
  const Received<Index> requests = comm.exchange(wanted, owners.counts_by_owner(wanted));
  const Index first = owners.range(comm.rank()).begin;
  std::vector<T> answers = collectively(comm, [&] { return std::vector<T>(requests.items.size()); });
  std::ranges::transform(requests.items, answers.begin(), [&](Index item) { return mine[item - first]; });
  return comm.exchange<T>(answers, requests.counts).items;
}

}  // namespace dspmv
