#pragma once

// What counts as a stall. Work that is merely long does not: the others may wait for it as long as it uses a processor.

#include <optional>
#include <span>
#include <string>

#include "core/types.hpp"
#include "core/waiting.hpp"

namespace dspmv {

/// What a rank says of itself.
struct Heartbeat {
  double idle_seconds = 0;  ///< Since its main thread last computed, or came out of a wait.
  Count resident_bytes = 0;
  Wait wait = Wait::none;
  bool is_last = false;
};

/// What is known of a rank.
struct RankStatus {
  int rank = 0;
  std::string host;
  Heartbeat heartbeat{};
  double silent_seconds = 0;  ///< Since that heartbeat.
};

/// Names one of these ranks that has been silent or blocked for `seconds`.
std::optional<std::string> find_stalled_rank(std::span<const RankStatus> ranks, double seconds);

/// Says so if these, which are all the ranks, have only waited for `seconds`.
std::optional<std::string> find_standstill(std::span<const RankStatus> ranks, double seconds);

}  // namespace dspmv
