#pragma once

#include <vector>

#include "core/comm.hpp"
#include "partition/partition.hpp"
#include "partition/redistribute.hpp"

namespace dspmv {

/// Where a vector's elements live. Everything that depends on the order of the file (reading, writing, random
/// vectors, the check) goes through these members, so a reordering of the rows needs to change this class alone.
class Layout {
 public:
  Layout(const Comm& comm, Partition partition) : comm_(comm), partition_(std::move(partition)) {}

  [[nodiscard]] const Comm& comm() const { return comm_; }
  [[nodiscard]] const Partition& partition() const { return partition_; }
  [[nodiscard]] Index total() const { return partition_.total(); }
  [[nodiscard]] Range owned() const { return partition_.range(comm_.rank()); }
  [[nodiscard]] Count local_size() const { return owned().size(); }

  /// The position in the file of this rank's element `local`.
  [[nodiscard]] Index file_index(Index local) const { return owned().begin + local; }

  /// Collective. This rank's elements of a vector that the ranks hold in consecutive stretches of the file's order.
  template <Plain T>
  [[nodiscard]] std::vector<T> from_file_order(const std::vector<T>& stretch) const {
    return repartition(comm_, copy_of(stretch), partition_);
  }

  /// Collective. This rank's stretch, under `stretches`, of the vector in the file's order.
  template <Plain T>
  [[nodiscard]] std::vector<T> to_file_order(const std::vector<T>& local, const Partition& stretches) const {
    return repartition(comm_, copy_of(local), stretches);
  }

  /// Collective. The whole vector in the file's order on rank 0, and nothing on the others.
  template <Plain T>
  [[nodiscard]] std::vector<T> gather(const std::vector<T>& local) const {
    return to_file_order(local, Partition::on_root(total(), comm_.size()));
  }

 private:
  /// Collective, since memory may run out.
  template <Plain T>
  [[nodiscard]] std::vector<T> copy_of(const std::vector<T>& items) const {
    return collectively(comm_, [&] { return items; });
  }

  Comm comm_;
  Partition partition_;
};

}  // namespace dspmv
