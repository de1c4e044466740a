#pragma once

#include <atomic>
#include <cstddef>
#include <span>

#include "core/types.hpp"

namespace dspmv {

/// Carries arrays between one thread and a device through a pinned buffer, converting them on the way. Its copies may
/// run beside those of other channels, and beside the work that the device has queued.
class Channel {
 public:
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  virtual ~Channel() = default;

  /// Queues a copy of what read(first, staged) puts into the pinned buffer, part by part. Floats that are `Staged`
  /// for doubles travel as floats.
  template <typename Staged, typename Stored>
  void fill(Stored* to, Count size, const auto& read) {
    in_parts<Staged>(size, [&](Range part, Staged* staged) {
      read(part.begin, std::span(staged, part.size()));
      if constexpr (std::same_as<Staged, Stored>) {
        copy(to + part.begin, staged, part.size() * size_of<Stored>);
      } else {
        widen(to + part.begin, staged, part.size());
      }
    });
  }

  /// Queues to[i] = element(i).
  template <typename Staged = void, typename Stored>
  void upload(Stored* to, Count size, const auto& element) {
    using Element = std::conditional_t<std::is_void_v<Staged>, Stored, Staged>;
    fill<Element>(to, size, [&](Count first, std::span<Element> staged) {
      for (Count i = 0; i < std::ssize(staged); ++i) staged[i] = static_cast<Element>(element(first + i));
    });
  }

  /// to[i] = from[i], on return.
  template <typename Stored, typename Wanted>
  void download(const Stored* from, std::span<Wanted> to) {
    in_parts<Stored>(std::ssize(to), [&](Range part, Stored* staged) {
      copy(staged, from + part.begin, part.size() * size_of<Stored>);
      finish();
      std::copy_n(staged, part.size(), to.begin() + part.begin);
    });
  }

  /// Waits for all that it has queued. Any thread may call it.
  void finish() {
    wait();
    used_ = 0;
  }

 protected:
  static constexpr Count staging_bytes = Count{1} << 20U;

  explicit Channel(std::atomic<Count>& transferred) : transferred_(transferred) {}

 private:
  template <typename Stored>
  void in_parts(Count size, const auto& carry) {
    constexpr Count longest = staging_bytes / 4 / size_of<Stored>;
    for (Count first = 0; first < size; first += longest) {
      const Range part{first, std::min(size, first + longest)};
      const Count bytes = ceil_div(part.size() * size_of<Stored>, 64) * 64;
      if (used_ + bytes > staging_bytes) finish();
      void* staged = staging() + used_;
      used_ += bytes;
      carry(part, static_cast<Stored*>(staged));
    }
    transferred_ += size * size_of<Stored>;
  }

  [[nodiscard]] virtual std::byte* staging() = 0;
  virtual void copy(void* to, const void* from, Count bytes) = 0;
  virtual void widen(double* to, const float* from, Count size) = 0;
  virtual void wait() = 0;

  std::atomic<Count>& transferred_;
  Count used_ = 0;
};

}  // namespace dspmv
