#pragma once

#include <algorithm>
#include <optional>

namespace dspmv {

/// When a solver's state must be written. Times are seconds since the launch.
class CheckpointSchedule {
 public:
  CheckpointSchedule(double interval, std::optional<double> limit, double start)
      : interval_(interval), limit_(limit), now_(start), last_try_(start) {}

  void note_pause(double now) {
    longest_stretch_ = std::max(longest_stretch_, now - now_);
    now_ = now;
  }

  /// It began at the last pause. `bytes` is empty if it failed.
  void note_write(double end, std::optional<double> bytes) {
    if (bytes) last_write_ = {end - now_, *bytes};
    last_try_ = now_ = end;
  }

  [[nodiscard]] bool is_due() const { return now_ - last_try_ >= interval_; }

  /// Whether the next pause may come too late for a state of this size to be written.
  [[nodiscard]] bool is_time_up(double bytes) const {
    if (!limit_) return false;
    const double to_exit = std::min(30.0, *limit_ / 20);
    return now_ + (3 * longest_stretch_) + (2 * seconds_to_write(bytes)) + to_exit >= *limit_;
  }

  /// Whether a check and an output that take as long as all before them would not end in time.
  [[nodiscard]] bool is_late() const { return limit_ && 2 * now_ >= *limit_; }

 private:
  struct Write {
    double seconds = 0;
    double bytes = 0;
  };

  /// Until one has been timed, a slow file system is assumed. That brings the first forward, which then shows the
  /// truth.
  [[nodiscard]] double seconds_to_write(double bytes) const {
    constexpr double slow_bytes_per_second = 50e6;
    if (last_write_.bytes == 0) return bytes / slow_bytes_per_second;
    return last_write_.seconds * std::max(1.0, bytes / last_write_.bytes);
  }

  double interval_;
  std::optional<double> limit_;
  double now_;
  double last_try_;
  double longest_stretch_ = 0;  ///< Between pauses.
  Write last_write_;
};

}  // namespace dspmv
