#pragma once

#include <limits>
#include <vector>

#include "core/types.hpp"

namespace dspmv {

inline constexpr Count most_local_indices = std::numeric_limits<LocalIndex>::max();

/// Gives local numbers to the columns that a rank's rows may use: a range that it owns, and the ghosts, which are those
/// of other ranks. The local numbers ascend as the global ones do, so rows stay sorted.
class ColumnMap {
 public:
  /// The `ghosts` ascend, and none is `owned`. Refuses more columns than a LocalIndex can number.
  ColumnMap(Range owned, std::vector<Index> ghosts);

  [[nodiscard]] Range owned() const { return owned_; }
  [[nodiscard]] const std::vector<Index>& ghosts() const { return ghosts_; }
  [[nodiscard]] LocalIndex size() const { return static_cast<LocalIndex>(owned_.size() + std::ssize(ghosts_)); }

  /// The local numbers of the owned columns.
  [[nodiscard]] Range owned_locally() const { return {ghosts_below_, ghosts_below_ + owned_.size()}; }

  [[nodiscard]] Index local_of_ghost(Count ghost) const {
    return ghost < ghosts_below_ ? ghost : ghost + owned_.size();
  }

  [[nodiscard]] Index global(Index local) const {
    if (owned_locally().contains(local)) return owned_.begin + local - ghosts_below_;
    return ghosts_[local < ghosts_below_ ? local : local - owned_.size()];
  }

  /// The local numbers of the columns from the first ghost to the last, or nothing if those are more than `longest`.
  [[nodiscard]] std::vector<LocalIndex> ghost_table(Count longest) const;

  bool operator==(const ColumnMap&) const = default;

 private:
  Range owned_;
  std::vector<Index> ghosts_;
  Count ghosts_below_;
};

}  // namespace dspmv
