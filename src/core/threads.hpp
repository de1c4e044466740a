#pragma once

// Work is cut into tasks in a way that the number of threads has no bearing on, so it has none on any result.

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "core/types.hpp"

namespace dspmv {

class Loop;

/// One call of a `parallel_for`.
class Task {
 public:
  /// Without a loop, it is the only one of its kind that runs.
  explicit Task(Count number = 0, Loop* loop = nullptr) : index(number), loop_(loop) {}

  /// Runs `work` when all earlier tasks are past this stage of the loop. Each stage can be taken once, in turn.
  void in_order(const std::function<void()>& work, int stage = 0) const;

  /// The same task, which stays in a stage after `in_order` and so can take it again.
  [[nodiscard]] Task unfinished() const {
    Task task = *this;
    task.stays_ = true;
    return task;
  }

  /// Whether other tasks of its loop may run meanwhile.
  [[nodiscard]] bool has_company() const { return loop_ != nullptr; }

  Count index;

 private:
  Loop* loop_;
  bool stays_ = false;
};

/// Calls `work` for each task, on the threads of this thread's ThreadPool, or here if it has none or is in a task
/// itself. If tasks throw, it throws what the earliest of them did.
void parallel_for(Count tasks, const std::function<void(const Task&)>& work, int stages = 0);

/// Elements of a vector that are worth a task.
inline constexpr Count task_elements = Count{1} << 16U;

/// The same for consecutive ranges of [0, size), of `grain` items each.
void parallel_ranges(Count size, const std::function<void(Range)>& work, Count grain = task_elements);

/// What `work` returns for each of those ranges, in their order.
template <std::invocable<Range> Work>
auto map_ranges(Count size, const Work& work, Count grain = task_elements) {
  std::vector<std::invoke_result_t<Work, Range>> results(ceil_div(size, grain));
  parallel_ranges(size, [&](Range range) { results[range.begin / grain] = work(range); }, grain);
  return results;
}

/// The threads that `parallel_for` uses on the thread that makes it, and for as long as it lives.
class ThreadPool {
 public:
  /// `own` counts this thread. The `borrowed` ones run on `borrowed_cores`, and only during a Loan.
  explicit ThreadPool(int own, int borrowed = 0, const std::vector<int>& borrowed_cores = {});
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  /// Of this thread's pool, with the borrowed threads.
  static int size();

  /// This thread's number in it.
  static int place();

  /// Lets the borrowed threads of this thread's pool work, while the ranks that own their cores wait for this one.
  struct Loan {
    Loan();
    Loan(const Loan&) = delete;
    Loan& operator=(const Loan&) = delete;
    ~Loan();
  };

  class State;

 private:
  std::unique_ptr<State> state_;
  State* outer_;
};

/// A value for each thread of the pool, which is made when that thread first needs it.
template <typename Value>
class PerThread {
 public:
  template <std::invocable Make>
  Value& mine(const Make& make) {
    std::unique_ptr<Value>& value = values_[ThreadPool::place()];
    if (!value) value = make();
    return *value;
  }
  Value& mine() {
    return mine([] { return std::make_unique<Value>(); });
  }

  /// Not during a loop.
  void for_each(const auto& visit) {
    for (const std::unique_ptr<Value>& value : values_) {
      if (value) visit(*value);
    }
  }

 private:
  std::vector<std::unique_ptr<Value>> values_{static_cast<std::size_t>(ThreadPool::size())};
};

/// Work that begins on another thread of the pool, or else is done by `finish`. It must not call MPI.
class Background {
 public:
  explicit Background(std::function<void()> work);
  Background(const Background&) = delete;
  Background& operator=(const Background&) = delete;

  /// Stops unfinished work at its next step of a Meter.
  ~Background();

  /// Helps with what is left, and throws what the work did.
  void finish();

  /// Of the work that this thread is doing, or null.
  static const std::atomic<bool>* stop_request();

 private:
  void run() noexcept;

  std::function<void()> work_;
  std::exception_ptr error_;
  std::atomic<bool> must_stop_ = false;
  bool is_running_ = false;  ///< Under the pool's mutex.
  ThreadPool::State* pool_;

  friend class ThreadPool::State;
};

}  // namespace dspmv
