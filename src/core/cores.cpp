#include "core/cores.hpp"

#include <array>
#include <fstream>
#include <limits>
#include <map>

#include <sched.h>

#include "core/control_groups.hpp"

namespace dspmv {
namespace {

/// The kernel refuses a mask that is shorter than its own.
struct CoreMask {
  static constexpr std::size_t sets = 16;
  static constexpr std::size_t bytes = sets * sizeof(cpu_set_t);
  std::array<cpu_set_t, sets> bits{};
};

}  // namespace

std::vector<int> allowed_cores(int process) {
  CoreMask mask;
  if (sched_getaffinity(process, CoreMask::bytes, mask.bits.data()) != 0) return {};
  std::vector<int> cores;
  for (std::size_t core = 0; core < 8 * CoreMask::bytes; ++core) {
    if (CPU_ISSET_S(core, CoreMask::bytes, mask.bits.data())) cores.push_back(static_cast<int>(core));
  }
  return cores;
}

bool move_to_cores(std::span<const int> cores) {
  CoreMask mask;
  for (const int core : cores) CPU_SET_S(core, CoreMask::bytes, mask.bits.data());
  return sched_setaffinity(0, CoreMask::bytes, mask.bits.data()) == 0;
}

Count core_quota() {
  Count cores = std::numeric_limits<int>::max();
  for (const std::filesystem::path& group : control_groups("cgroup", "0::")) {
    Count period = 0;
    if (Count time = 0; std::ifstream(group / "cpu.max") >> time >> period) {
      cores = std::min(cores, ceil_div(time, period));
    }
  }
  return cores;
}

std::vector<int> share_cores(std::span<const std::vector<int>> allowed, Count quota) {
  std::map<int, std::vector<std::size_t>> users;
  for (std::size_t rank = 0; rank < allowed.size(); ++rank) {
    for (const int core : allowed[rank]) users[core].push_back(rank);
  }
  // The cores that few ranks may use go first, and each to the user that has the fewest so far.
  std::multimap<std::size_t, const std::vector<std::size_t>*> by_demand;
  for (const auto& [core, ranks] : users) by_demand.emplace(ranks.size(), &ranks);
  std::vector<int> threads(allowed.size());
  for (const auto& [demand, ranks] : by_demand) {
    ++threads[std::ranges::min(*ranks, {}, [&](std::size_t rank) { return threads[rank]; })];
  }
  for (int& count : threads) count = std::max(count, 1);

  Count excess = -std::min(quota, std::ssize(users));
  for (const int count : threads) excess += count;
  for (; excess > 0 && std::ranges::max(threads) > 1; --excess) --*std::ranges::max_element(threads);
  return threads;
}

}  // namespace dspmv
