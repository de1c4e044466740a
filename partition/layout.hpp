#pragma once

#include <memory>
#include <vector>

#include "core/comm.hpp"
#include "partition/redistribute.hpp"

namespace dspmv {

/// Where a vector's elements live. Everything that depends on the order of the file (reading, writing, random
/// vectors, the check) goes through these members.
class Layout {
 public:
  /// In the order of the file.
  Layout(const Comm& comm, Partition partition) : comm_(comm), partition_(std::move(partition)) {}

  /// Collective. Each rank owns the elements at these positions in the file, which ascend.
  static Layout reordered(const Comm& comm, std::vector<Index> file_indices) {
    Layout layout(comm, Partition::of_sizes(comm, std::ssize(file_indices)));
    layout.file_indices_ = std::make_shared<const std::vector<Index>>(std::move(file_indices));
    return layout;
  }

  [[nodiscard]] const Comm& comm() const { return comm_; }
  [[nodiscard]] const Partition& partition() const { return partition_; }
  [[nodiscard]] Index total() const { return partition_.total(); }
  [[nodiscard]] Range owned() const { return partition_.range(comm_.rank()); }
  [[nodiscard]] Count local_size() const { return owned().size(); }
  [[nodiscard]] bool is_reordered() const { return file_indices_ != nullptr; }

  /// The position in the file of this rank's element `local`. It ascends.
  [[nodiscard]] Index file_index(Index local) const {
    return is_reordered() ? (*file_indices_)[local] : owned().begin + local;
  }

  /// Collective. This rank's elements of a vector that the ranks hold in consecutive stretches of the file's order.
  template <Plain T>
  [[nodiscard]] std::vector<T> from_file_order(const std::vector<T>& stretch) const {
    if (!is_reordered()) return repartition(comm_, copy_of(stretch), partition_);
    return look_up<T>(comm_, Partition::of_sizes(comm_, std::ssize(stretch)), stretch, *file_indices_);
  }

  /// Collective. This rank's stretch, under `stretches`, of the vector in the file's order.
  template <Plain T>
  [[nodiscard]] std::vector<T> to_file_order(const std::vector<T>& local, const Partition& stretches) const {
    if (!is_reordered()) return repartition(comm_, copy_of(local), stretches);
    const std::vector<Count> counts = stretches.counts_by_owner(*file_indices_);
    const std::vector<Index> places = comm_.exchange<Index>(*file_indices_, counts).items;
    const std::vector<T> arrived = comm_.exchange<T>(local, counts).items;
    std::vector<T> stretch = copy_of(arrived);
    const Index first = stretches.range(comm_.rank()).begin;
    for (std::size_t i = 0; i < places.size(); ++i) stretch[places[i] - first] = arrived[i];
    return stretch;
  }

  /// Collective. The same for rows of a matrix, which end up under `partition()`.
  template <WideScalar V>
  [[nodiscard]] GlobalCsr<V> to_file_order(GlobalCsr<V> local) const {
    if (!is_reordered()) return local;
    return send_rows(comm_, std::move(local), *file_indices_, partition_).local;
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
  std::shared_ptr<const std::vector<Index>> file_indices_;
};

}  // namespace dspmv
