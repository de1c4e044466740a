#pragma once

#include "dist/matrix/row_transfer.hpp"

namespace dspmv {

/// Builds a matrix on the devices from entries in any order. The devices sort them, and merge their repeats.
class EntryUpload {
 public:
  /// Collective. Whether every rank's device has the room to sort so many of its `entries`.
  static bool has_room(const Context& context, Shape shape, double entries);

  /// Collective. This rank will add up to `most_entries`, all in its own `rows`.
  EntryUpload(const Context& context, Partition rows, Index cols, Count most_entries);

  /// Adds entry(0) to entry(size - 1) after those of earlier tasks, for which it takes a stage of their loop.
  void add(const Task& task, Count size, const auto& entry) {
    Count first = 0;
    task.in_order([&] { first = std::exchange(added_, added_ + size); });
    if (first + size > entries_.values.size()) return;
    Channel& channel = channels_.mine();
    const Index first_row = rows_.owned().begin;
    channel.upload(entries_.rows.data() + first, size, [&](Count k) { return entry(k).row - first_row; });
    channel.upload(entries_.columns.data() + first, size, [&](Count k) { return entry(k).col; });
    channel.upload(entries_.values.data() + first, size, [&](Count k) { return entry(k).value; });
  }

  /// Whether more entries were added than it has room for. Those are lost.
  [[nodiscard]] bool has_overflowed() const { return added_ > entries_.values.size(); }

  /// Collective. Repeats merge in the order in which they were added. A few rows may then move for the `balance`.
  [[nodiscard]] DistributedCsr<double> finish(Repeats repeats, Balance balance) &&;

 private:
  const Context& context_;
  Layout rows_;
  DeviceCoo<double> entries_;
  Count added_ = 0;
  Channels channels_{*context_.device};
};

}  // namespace dspmv
