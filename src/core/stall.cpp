#include "core/stall.hpp"

#include <fmt/format.h>

#include "core/text.hpp"

namespace dspmv {
namespace {

std::string name_of(const RankStatus& status) {
  return fmt::format("rank {} on {}", status.rank, printable(status.host));
}

}  // namespace

std::optional<std::string> find_stalled_rank(std::span<const RankStatus> ranks, double seconds) {
  for (const RankStatus& status : ranks) {
    if (status.heartbeat.is_last) continue;
    if (status.silent_seconds >= seconds) {
      return fmt::format(
          "{} has given no sign of life for {:g} s: it was stopped or killed, or its node has failed. It last held {} "
          "of host memory",
          name_of(status), seconds, byte_size(static_cast<double>(status.heartbeat.resident_bytes)));
    }
    if (status.heartbeat.wait == Wait::none && status.heartbeat.idle_seconds >= seconds) {
      return fmt::format("{} has been blocked for {:g} s, most likely by a file system or a pipe that does not answer",
                         name_of(status), seconds);
    }
  }
  return std::nullopt;
}

std::optional<std::string> find_standstill(std::span<const RankStatus> ranks, double seconds) {
  const auto is_idle = [&](const RankStatus& status) { return status.heartbeat.idle_seconds >= seconds; };
  if (!std::ranges::all_of(ranks, is_idle)) return std::nullopt;
  const auto waits_for_device = [](const RankStatus& status) { return status.heartbeat.wait == Wait::device; };
  const auto first = std::ranges::find_if(ranks, waits_for_device);
  if (first == ranks.end()) {
    return fmt::format("all ranks have waited for one another for {:g} s, so the network may have failed", seconds);
  }
  const Count others = std::ranges::count_if(ranks, waits_for_device) - 1;
  return fmt::format("{} has waited for its GPU for {:g} s{}", name_of(*first), seconds,
                     others == 0 ? "" : fmt::format(", like {}, so a link may have failed", count_of(others, "other")));
}

}  // namespace dspmv
