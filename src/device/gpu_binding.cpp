#include "device/gpu_binding.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/format.h>

#include "core/text.hpp"

namespace dspmv {
namespace {

constexpr int unbound = -1;

/// A matching of ranks to cards, grown by augmenting paths.
class GpuMatching {
 public:
  explicit GpuMatching(std::span<const std::vector<Uuid>> visible)
      : visible_(visible), choices_(visible.size(), unbound) {}

  std::vector<int> fill() && {
    for (seats_ = 1; std::ranges::count(choices_, unbound) > 0; ++seats_) {
      for (std::size_t rank = 0; rank < visible_.size(); ++rank) {
        std::set<Uuid> tried;
        if (choices_[rank] == unbound) seat(rank, tried);
      }
    }
    return std::move(choices_);
  }

 private:
  /// At a card with a free seat, or else at one from which another rank can move on.
  bool seat(std::size_t rank, std::set<Uuid>& tried) {  // NOLINT(misc-no-recursion): as deep as a host has cards
    const std::vector<Uuid>& cards = visible_[rank];
    for (int i = 0; i < std::ssize(cards); ++i) {
      if (users_[cards[i]].size() == seats_) continue;
      users_[cards[i]].push_back(rank);
      choices_[rank] = i;
      return true;
    }
    for (int i = 0; i < std::ssize(cards); ++i) {
      if (!tried.insert(cards[i]).second) continue;
      for (std::size_t& user : users_[cards[i]]) {
        if (!seat(user, tried)) continue;
        user = rank;
        choices_[rank] = i;
        return true;
      }
    }
    return false;
  }

  std::span<const std::vector<Uuid>> visible_;
  std::vector<int> choices_;
  std::map<Uuid, std::vector<std::size_t>> users_;
  std::size_t seats_ = 0;  ///< At each card.
};

}  // namespace

std::string to_string(const Uuid& uuid, bool is_slice) {
  std::string text = is_slice ? "MIG" : "GPU";
  for (std::size_t i = 0; i < uuid.size(); ++i) {
    const bool starts_group = i == 0 || i == 4 || i == 6 || i == 8 || i == 10;
    text += fmt::format("{}{:02x}", starts_group ? "-" : "", static_cast<unsigned char>(uuid.at(i)));
  }
  return text;
}

std::vector<int> bind_gpus(std::span<const std::vector<Uuid>> visible) {
  return GpuMatching(visible).fill();
}

std::optional<std::string> find_needless_sharing(std::span<const std::string> hosts, std::span<const Placement> ranks) {
  std::map<std::string, std::set<Uuid>> in_use;
  std::map<Uuid, Count> sharers;
  for (std::size_t rank = 0; rank < ranks.size(); ++rank) {
    in_use[hosts[rank]].insert(ranks[rank].uuid);
    ++sharers[ranks[rank].uuid];
  }
  for (std::size_t rank = 0; rank < ranks.size(); ++rank) {
    const Placement& own = ranks[rank];
    const Count used = std::ssize(in_use[hosts[rank]]);
    const bool may_have_more = own.allocated > 0 ? own.allocated > used : own.is_slice;
    if (sharers[own.uuid] == 1 || !may_have_more) continue;
    const std::string others = own.allocated > 0
                                   ? fmt::format("where the job was given {} and uses {}", own.allocated, used)
                                   : "and CUDA may hide others from them";
    return fmt::format(
        "{} ranks share one {} on {}, {}; give each rank its own with srun --gpus-per-task=1, or name it in that "
        "rank's CUDA_VISIBLE_DEVICES as nvidia-smi -L does",
        sharers[own.uuid], own.is_slice ? "MIG slice" : "GPU", printable(hosts[rank]), others);
  }
  return std::nullopt;
}

}  // namespace dspmv
