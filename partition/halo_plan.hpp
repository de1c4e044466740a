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
};

/// Collective. `ghosts` is ascending, without repeats, and holds nothing that this rank owns.
HaloPlan plan_halo(const Comm& comm, const Partition& owners, std::span<const Index> ghosts);

/// Collective. The elements `wanted`, which ascend, of a vector of which this rank owns `mine`.
template <Plain T = Count>
std::vector<T> look_up(const Comm& comm, const Partition& owners, std::span<const std::type_identity_t<T>> mine,
                       std::span<const Index> wanted);

}  // namespace dspmv
