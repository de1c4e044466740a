#pragma once

#include "dist/matrix/row_transfer.hpp"

namespace dspmv {

/// Builds a matrix on the devices from entries that the ranks read in any order, and that the hosts need not hold at
/// once. The devices pass them to the owners of their rows, sort them, and merge their repeats.
template <WideScalar V>
class EntryUpload {
 public:
  /// Collective. Whether every device has the room to sort an even share of so many `entries`.
  static bool has_room(const Context& context, Shape shape, double entries);

  /// Collective. The ranks will add at most so many `entries` between them, in about even shares.
  EntryUpload(const Context& context, Shape shape, Count entries);

  /// Adds `piece` after those of earlier tasks, for which it takes a stage of their loop.
  void add(const Task& task, std::span<const Entry<V>> piece);

  /// Collective. Repeats merge in the order of the ranks, and then in that in which they were added. It is empty if
  /// some rank has added, or would own, so much more than an even share that its device lacks the room.
  [[nodiscard]] std::optional<DistributedCsr<V>> finish(Repeats repeats, Balance balance) &&;

 private:
  const Context& context_;
  Count most_owned_;
  DeviceCoo<V> entries_;  ///< With global numbers.
  Count added_ = 0;
  std::vector<Index> sampled_rows_;
  Channels channels_{*context_.device};
};

}  // namespace dspmv
