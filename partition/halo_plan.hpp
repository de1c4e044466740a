#pragma once

#include <span>
#include <vector>

#include "core/comm.hpp"
#include "partition/partition.hpp"

namespace dspmv {

/// The stretch of a buffer that travels to or from one other rank.
struct NeighborRange {
  int rank = 0;
  Range items;
};

/// Who needs which elements of a vector. A product sends `shared` and receives `ghosts`; a transposed product runs
/// the same plan backwards.
struct HaloPlan {
  std::vector<NeighborRange> ghost_ranges;
  Count ghosts = 0;  ///< Elements of other ranks that this one needs.

  std::vector<NeighborRange> shared_ranges;
  std::vector<LocalIndex> shared;  ///< Elements of this rank that others need, once for each of them.

  // Where the ghosts are much of the vector, a plain product gathers all of it instead, and packs nothing.
  Count slot = 0;                        ///< The room for each rank's part in that vector; else 0.
  std::vector<Index> gathered_ghosts{};  ///< Where the ghosts lie in it.
};

/// How many items there are for each rank.
std::vector<Count> counts_by_rank(const Comm& comm, std::span<const NeighborRange> neighbors);

/// Values that go one way in a product.
struct Traffic {
  Count values = 0;
  Count far_values = 0;  ///< Those of them that pass between nodes.

  Traffic operator+(const Traffic& other) const { return {values + other.values, far_values + other.far_values}; }
};

/// For one rank in an all-gather. Each node takes in what it lacks once, over all its adapters, and passes it round.
Traffic gathering_traffic(Count slot, int ranks, int ranks_in_a_node);

/// Whether an all-gather is quicker than sending the `ghosts` of all ranks.
bool is_worth_gathering(const Partition& owners, Traffic ghosts, int ranks_in_a_node);

/// Collective. `ghosts` is ascending, without repeats, and holds nothing that this rank owns.
HaloPlan plan_halo(const Comm& comm, const Partition& owners, std::span<const Index> ghosts);

}  // namespace dspmv
