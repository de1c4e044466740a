#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "core/comm.hpp"

namespace dspmv {

/// What a partition gives each rank equally much of.
enum class Balance : std::uint8_t { entries, rows };

/// The place among CSR row starts, of any origin, that is nearest to so many entries, which are at least one.
Index nearest_boundary(std::span<const Count> row_starts, Count entries);

/// Consecutive ranges of [0, total), one for each rank. A range may be empty.
class Partition {
 public:
  /// Rank r owns [starts[r], starts[r + 1]).
  explicit Partition(std::vector<Index> starts) : starts_(std::move(starts)) {}

  static Partition even(Index total, int ranks);

  /// Everything on rank 0.
  static Partition on_root(Index total, int ranks);

  /// Collective. The ranks own as many items as they say.
  static Partition of_sizes(const Comm& comm, Count mine);

  /// Collective. Cuts at the row boundaries nearest to equal numbers of entries. The ranks describe consecutive
  /// stretches of rows, in rank order, each by CSR row starts with any origin.
  static Partition by_entries(const Comm& comm, std::span<const Count> row_starts);

  /// Of this rank's stretch of rows, the boundary nearest to having so many entries before it.
  using NearestBoundary = std::function<Index(Count entries)>;

  /// Collective. The same cuts for any number of `parts`, where this rank's stretch has these `rows` and `entries`.
  static Partition by_entries(const Comm& comm, int parts, Count rows, Count entries, const NearestBoundary& nearest);

  [[nodiscard]] int ranks() const { return static_cast<int>(starts_.size()) - 1; }
  [[nodiscard]] Index total() const { return starts_.back(); }
  [[nodiscard]] const std::vector<Index>& starts() const { return starts_; }
  [[nodiscard]] Range range(int rank) const { return {starts_[rank], starts_[rank + 1]}; }
  [[nodiscard]] Count largest() const;

  /// A binary search without branches, which rows in no order would mispredict.
  [[nodiscard]] int owner(Index i) const {
    int rank = 0;
    for (int left = ranks(); left > 1; left -= left / 2) rank += starts_[rank + left / 2] <= i ? left / 2 : 0;
    return rank;
  }

  /// How many of `items` each rank owns.
  [[nodiscard]] std::vector<Count> overlaps(Range items) const;
  [[nodiscard]] std::vector<Count> counts_by_owner(std::span<const Index> items) const;

  bool operator==(const Partition&) const = default;

 private:
  std::vector<Index> starts_;
};

}  // namespace dspmv
