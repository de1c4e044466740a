#pragma once

#include <atomic>
#include <functional>
#include <optional>

#include "core/types.hpp"

namespace dspmv {

/// Tells how far a pass over a matrix has come: to the user, and to the watchdog.
class Meter {
 public:
  /// Gets the part of a pass that is done, and nothing when the pass has ended. It must not throw.
  using Display = std::function<void(std::optional<double> done)>;

  /// Has the passes of this thread shown for as long as it lives.
  class Shown {
   public:
    explicit Shown(Display display);
    Shown(const Shown&) = delete;
    Shown& operator=(const Shown&) = delete;
    ~Shown();

   private:
    Display display_;
  };

  /// Sets this thread's passes aside for as long as it lives, so that those of other work are shown.
  class Aside {
   public:
    Aside();
    Aside(const Aside&) = delete;
    Aside& operator=(const Aside&) = delete;
    ~Aside();

   private:
    int open_meters_;
  };

  /// A pass has about so many steps. One within another is not shown.
  explicit Meter(double steps);
  Meter(const Meter&) = delete;
  Meter& operator=(const Meter&) = delete;
  ~Meter();

  /// From any thread. Throws if the pass belongs to Background work that is no longer wanted.
  void advance(Count steps);

  /// For a thread that waits for the passes of another.
  static void show_latest();
  static void show_end();

 private:
  double steps_;
  bool is_outermost_;
  std::atomic<Count> done_ = 0;
  const std::atomic<bool>* stop_request_;
};

}  // namespace dspmv
