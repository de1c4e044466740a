#pragma once

#include "io/sources/scan.hpp"
#include "partition/redistribute.hpp"

namespace dspmv {

/// Collective. On rank 0, the elements that its `selection` names of a vector that the ranks hold in consecutive
/// stretches; on the others, nothing.
template <Plain T>
std::vector<T> gather_selected(const Comm& comm, const std::vector<T>& stretch, const RowSelection& selection) {
  const Partition stretches = Partition::of_sizes(comm, std::ssize(stretch));
  if (comm.broadcast(selection.size()) == stretches.total()) return gather_stretches(comm, stretch);
  const auto wanted = collectively(comm, [&] { return comm.is_root() ? selection.rows() : std::vector<Index>{}; });
  return look_up<T>(comm, stretches, stretch, wanted);
}

}  // namespace dspmv
