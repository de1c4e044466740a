#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <string_view>

namespace dspmv {

enum class Phase : std::uint8_t { startup, read, partition, upload, setup, compute, verify, write };

inline constexpr std::array<std::string_view, 8> phase_names{"startup", "read",    "partition", "upload",
                                                             "setup",   "compute", "verify",    "write"};

class Stopwatch {
 public:
  [[nodiscard]] double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

/// Divides one rank's wall time among the phases. It starts in `startup`.
class PhaseClock {
 public:
  /// Time counts towards `phase` from now on.
  void enter(Phase phase) {
    seconds_ = seconds();
    lap_ = {};
    phase_ = phase;
  }

  [[nodiscard]] Phase phase() const { return phase_; }

  /// In the order of `phase_names`.
  [[nodiscard]] std::array<double, phase_names.size()> seconds() const {
    auto seconds = seconds_;
    seconds.at(static_cast<std::size_t>(phase_)) += lap_.seconds();
    return seconds;
  }

  [[nodiscard]] double seconds(Phase phase) const { return seconds().at(static_cast<std::size_t>(phase)); }

  [[nodiscard]] double total() const { return total_.seconds(); }

 private:
  std::array<double, phase_names.size()> seconds_{};
  Phase phase_ = Phase::startup;
  Stopwatch lap_;
  Stopwatch total_;
};

}  // namespace dspmv
