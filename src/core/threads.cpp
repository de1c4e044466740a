#include "core/threads.hpp"

#include <condition_variable>
#include <limits>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>

#include "core/cores.hpp"
#include "core/meter.hpp"

namespace dspmv {
namespace {

thread_local ThreadPool::State* this_pool = nullptr;
thread_local int this_place = 0;
thread_local bool is_in_task = false;
thread_local const std::atomic<bool>* this_stop_request = nullptr;

/// Ends a task that comes after one that has failed.
struct TaskAbandoned : std::exception {};

}  // namespace

/// One `parallel_for`. Tasks are taken in their order, so the earliest that has not ended always has a thread.
class Loop {
 public:
  Loop(Count tasks, const std::function<void(const Task&)>& work, int stages)
      : tasks_(tasks), work_(work), turns_(stages) {}

  [[nodiscard]] Count tasks() const { return tasks_; }
  [[nodiscard]] bool has_tasks() const { return next_ < tasks_ && first_failure_ == none; }

  void run_next() {
    const Count task = next_++;
    if (task >= tasks_) return;
    is_in_task = true;
    try {
      work_(Task(task, this));
    } catch (...) {
      const std::scoped_lock lock(error_mutex_);
      if (task < first_failure_) {
        first_failure_ = task;
        error_ = std::current_exception();
      }
    }
    is_in_task = false;
    for (int stage = 0; stage < std::ssize(turns_); ++stage) {
      if (await_turn(task, stage)) pass_turn(task, stage);
    }
  }

  /// Returns false if the task has had it.
  bool await_turn(Count task, int stage) {
    const std::atomic<Count>& turn = turns_.at(stage).task;
    // Most turns come sooner than a sleeping thread would wake.
    for (int tries = 0; tries < 400 && turn < task; ++tries) std::this_thread::yield();
    for (Count seen = turn; seen < task; seen = turn) turn.wait(seen);
    return turn == task;
  }

  void pass_turn(Count task, int stage) {
    turns_[stage].task = task + 1;
    turns_[stage].task.notify_all();
  }

  [[nodiscard]] bool has_failed_before(Count task) const { return first_failure_ < task; }

  /// Once all threads have left it.
  void throw_any_error() const {
    if (error_) std::rethrow_exception(error_);
  }

  int helpers = 0;  ///< Under the pool's mutex.

 private:
  static constexpr Count none = std::numeric_limits<Count>::max();

  struct alignas(64) Turn {
    std::atomic<Count> task = 0;
  };

  Count tasks_;
  const std::function<void(const Task&)>& work_;
  std::vector<Turn> turns_;
  std::atomic<Count> next_ = 0;
  std::atomic<Count> first_failure_ = none;
  std::mutex error_mutex_;
  std::exception_ptr error_;
};

class ThreadPool::State {
 public:
  State(int own, int borrowed, const std::vector<int>& borrowed_cores) : own_(own), size_(own + borrowed) {
    try {
      for (int place = 1; place < size_; ++place) {
        threads_.emplace_back([=, this] { serve(place, place < own ? std::vector<int>() : borrowed_cores); });
      }
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): under a limit on threads, fewer will do
    }
  }
  State(const State&) = delete;
  State& operator=(const State&) = delete;

  ~State() {
    announce([&] { is_closing_ = true; });
    loan_.notify_all();
    for (std::thread& thread : threads_) thread.join();
  }

  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] bool is_alone() const { return threads_.empty() || (own_ == 1 && loans_ == 0); }

  void add_loans(int loans) {
    announce([&] { loans_ += loans; });
    loan_.notify_all();
  }

  void run(Loop& loop) {
    std::unique_lock lock(mutex_);
    loops_.push_back(&loop);
    lock.unlock();
    wake(loop.tasks() - 1);
    while (loop.has_tasks()) loop.run_next();
    lock.lock();
    std::erase(loops_, &loop);
    helpers_gone_.wait(lock, [&] { return loop.helpers == 0; });
  }

  void offer(Background& work) {
    announce([&] { offered_.push_back(&work); });
  }

  /// Returns whether no thread had begun it. If one had, the work has ended on return. Work that is being stopped gets
  /// no help, since that could draw this thread into the long loop of another.
  bool take_back(Background& work) {
    std::unique_lock lock(mutex_);
    if (std::erase(offered_, &work) > 0) return true;
    while (work.is_running_) {
      if (!work.must_stop_ && help(lock)) continue;
      change_.wait_for(lock, std::chrono::milliseconds(100));
      lock.unlock();
      Meter::show_latest();
      lock.lock();
    }
    return false;
  }

 private:
  void announce(const auto& change) {
    const std::scoped_lock lock(mutex_);
    change();
    change_.notify_all();
  }

  /// No more than there is work for, since waking them all would take longer than a short loop does.
  void wake(Count helpers) {
    if (helpers >= size_ - 1) {
      change_.notify_all();
    } else {
      for (Count i = 0; i < helpers; ++i) change_.notify_one();
    }
  }

  [[nodiscard]] bool may_work() const { return this_place < own_ || loans_ > 0; }

  void serve(int place, const std::vector<int>& cores) {
    this_pool = this;
    this_place = place;
    if (!cores.empty() && !move_to_cores(cores)) return;
    std::unique_lock lock(mutex_);
    while (!is_closing_) {
      if (!run_offered(lock) && !help(lock)) (may_work() ? change_ : loan_).wait(lock);
    }
  }

  // Each of these returns whether there was anything to do.

  bool run_offered(std::unique_lock<std::mutex>& lock) {
    if (offered_.empty() || this_place >= own_) return false;
    Background& work = *offered_.back();
    offered_.pop_back();
    work.is_running_ = true;
    lock.unlock();
    work.run();
    lock.lock();
    work.is_running_ = false;
    change_.notify_all();
    return true;
  }

  bool help(std::unique_lock<std::mutex>& lock) {
    const auto open = std::ranges::find_if(loops_, &Loop::has_tasks);
    if (open == loops_.end() || !may_work()) return false;
    Loop& loop = **open;
    ++loop.helpers;
    lock.unlock();
    while (loop.has_tasks() && may_work()) loop.run_next();
    lock.lock();
    if (--loop.helpers == 0) helpers_gone_.notify_all();
    return true;
  }

  int own_;
  int size_;
  std::atomic<int> loans_ = 0;
  std::mutex mutex_;
  std::condition_variable change_;
  std::condition_variable loan_;  ///< Borrowed threads wait here, so that loops leave the other ranks' cores alone.
  std::condition_variable helpers_gone_;
  std::vector<Loop*> loops_;
  std::vector<Background*> offered_;
  bool is_closing_ = false;
  std::vector<std::thread> threads_;
};

void Task::in_order(const std::function<void()>& work, int stage) const {
  if (loop_ != nullptr) {
    loop_->await_turn(index, stage);
    if (loop_->has_failed_before(index)) throw TaskAbandoned();
  }
  work();
  if (loop_ != nullptr && !stays_) loop_->pass_turn(index, stage);
}

void parallel_for(Count tasks, const std::function<void(const Task&)>& work, int stages) {
  if (tasks <= 1 || is_in_task || this_pool == nullptr || this_pool->is_alone()) {
    for (Count task = 0; task < tasks; ++task) work(Task(task));
    return;
  }
  Loop loop(tasks, work, stages);
  this_pool->run(loop);
  loop.throw_any_error();
}

void parallel_ranges(Count size, const std::function<void(Range)>& work, Count grain) {
  parallel_for(ceil_div(size, grain),
               [&](const Task& task) { work({task.index * grain, std::min(size, (task.index + 1) * grain)}); });
}

ThreadPool::ThreadPool(int own, int borrowed, const std::vector<int>& borrowed_cores)
    : state_(std::make_unique<State>(own, borrowed, borrowed_cores)), outer_(std::exchange(this_pool, state_.get())) {}

ThreadPool::~ThreadPool() {
  this_pool = outer_;
}

int ThreadPool::size() {
  return this_pool == nullptr ? 1 : this_pool->size();
}

int ThreadPool::place() {
  return this_place;
}

ThreadPool::Loan::Loan() {
  if (this_pool != nullptr) this_pool->add_loans(1);
}

ThreadPool::Loan::~Loan() {
  if (this_pool != nullptr) this_pool->add_loans(-1);
}

Background::Background(std::function<void()> work) : work_(std::move(work)), pool_(this_pool) {
  if (pool_ != nullptr) pool_->offer(*this);
}

Background::~Background() {
  must_stop_ = true;
  if (pool_ != nullptr) pool_->take_back(*this);
  Meter::show_end();
}

void Background::finish() {
  if (pool_ == nullptr || pool_->take_back(*this)) run();
  Meter::show_end();
  if (error_) std::rethrow_exception(error_);
}

void Background::run() noexcept {
  const Meter::Aside aside;
  this_stop_request = &must_stop_;
  try {
    if (work_) std::exchange(work_, nullptr)();
  } catch (...) {
    error_ = std::current_exception();
  }
  this_stop_request = nullptr;
}

const std::atomic<bool>* Background::stop_request() {
  return this_stop_request;
}

}  // namespace dspmv
