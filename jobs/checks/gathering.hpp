#pragma once

#include "core/host_columns.hpp"
#include "io/sources/scan.hpp"
#include "jobs/checks/serial_check.hpp"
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

/// Collective. On rank 0, the whole of several such vectors; on the others, nothing.
template <Plain T>
HostColumns<T> gather_columns(const Run& run, const std::vector<std::span<const T>>& stretches) {
  const Comm& comm = run.comm();
  const Partition owners = Partition::of_sizes(comm, stretches.empty() ? 0 : std::ssize(stretches.front()));
  HostColumns<T> columns(stretches.size());
  check_on_root(run, [&] {
    parallel_for(std::ssize(columns), [&](const Task& task) {
      columns[task.index] = large_vector<T>(owners.total());
      std::ranges::copy(stretches[task.index], columns[task.index].begin());
    });
  });
  Messages messages(comm);
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (!comm.is_root()) messages.send(std::as_bytes(stretches[i]), 0);
    for (int rank = 1; comm.is_root() && rank < comm.size(); ++rank) {
      const Range part = owners.range(rank);
      messages.receive(std::as_writable_bytes(std::span(columns[i]).subspan(part.begin, part.size())), rank);
    }
    messages.wait();
  }
  return columns;
}

}  // namespace dspmv
