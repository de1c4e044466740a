#pragma once

#include <span>
#include <vector>

#include "core/types.hpp"

namespace dspmv {

/// Numbers the distinct values of a list from 0, in ascending order.
class Numbering {
 public:
  static constexpr Index absent = -1;

  explicit Numbering(std::span<const Index> uses);

  [[nodiscard]] const std::vector<Index>& members() const { return members_; }
  [[nodiscard]] Count size() const { return std::ssize(members_); }

  /// Or `absent`.
  [[nodiscard]] Index number_of(Index value) const {
    if (members_.empty() || value < members_.front() || value > members_.back()) return absent;
    if (!table_.empty()) return table_[value - members_.front()];
    const auto place = std::ranges::lower_bound(members_, value);
    return *place == value ? place - members_.begin() : absent;
  }

 private:
  std::vector<Index> members_;
  std::vector<Index> table_;  ///< For every value between the first and the last, if that is no longer than the list.
};

}  // namespace dspmv
