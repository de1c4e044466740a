#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

namespace dspmv {

/// Names a card. Device numbers do not, since a launcher may show each rank its own card as number 0.
using Uuid = std::array<char, 16>;

/// As nvidia-smi prints it.
std::string to_string(const Uuid& uuid);

/// For each rank, the place of its card among those that it sees, which are at least one. No two ranks share a card if
/// that can be avoided, and none has more sharers than it must. Ranks that see the same cards take them in turn.
std::vector<int> bind_gpus(std::span<const std::vector<Uuid>> visible);

}  // namespace dspmv
