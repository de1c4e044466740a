#pragma once

#include <atomic>
#include <cstdint>

namespace dspmv {

enum class Wait : std::uint8_t { none, ranks, device };

/// Marks a scope in which the main thread only waits. MPI and CUDA spin meanwhile, which a watchdog would take for
/// work.
class Waiting {
 public:
  explicit Waiting(Wait what) { current.store(what, std::memory_order_relaxed); }
  Waiting(const Waiting&) = delete;
  Waiting& operator=(const Waiting&) = delete;
  ~Waiting() {
    current.store(Wait::none, std::memory_order_relaxed);
    ended.fetch_add(1, std::memory_order_relaxed);
  }

  // For any thread.
  static void note_progress() { ended.fetch_add(1, std::memory_order_relaxed); }  ///< It counts as a wait that ends.
  [[nodiscard]] static Wait now() { return current; }
  [[nodiscard]] static std::uint64_t so_far() { return ended; }

 private:
  static inline std::atomic<Wait> current = Wait::none;
  static inline std::atomic<std::uint64_t> ended = 0;
};

}  // namespace dspmv
