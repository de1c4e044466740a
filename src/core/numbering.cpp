#include "core/numbering.hpp"

namespace dspmv {

Numbering::Numbering(std::span<const Index> uses) {
  if (uses.empty()) return;
  const Index lowest = std::ranges::min(uses);
  const Index highest = std::ranges::max(uses);
  if (highest - lowest >= std::ssize(uses)) {
    members_.assign(uses.begin(), uses.end());
    std::ranges::sort(members_);
    members_.erase(std::ranges::unique(members_).begin(), members_.end());
    members_.shrink_to_fit();
    return;
  }
  table_.assign(highest - lowest + 1, absent);
  for (const Index value : uses) table_[value - lowest] = 0;
  for (Index value = lowest; value <= highest; ++value) {
    if (table_[value - lowest] == absent) continue;
    table_[value - lowest] = size();
    members_.push_back(value);
  }
}

}  // namespace dspmv
