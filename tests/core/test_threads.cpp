#include <numeric>
#include <set>
#include <thread>

#include "core/cores.hpp"
#include "core/error.hpp"
#include "core/meter.hpp"
#include "core/phases.hpp"
#include "core/threads.hpp"
#include "tests/support/catch.hpp"

namespace dspmv::test {
namespace {

using namespace std::chrono_literals;

/// The most tasks that ran at once.
int most_side_by_side() {
  std::atomic<int> running = 0;
  std::vector<int> seen(60);
  parallel_for(std::ssize(seen), [&](const Task& task) {
    seen[task.index] = ++running;
    std::this_thread::sleep_for(3ms);
    --running;
  });
  return std::ranges::max(seen);
}

}  // namespace

TEST_CASE("tasks go through each stage in their order, even if some skip it", "[serial][threads]") {
  const ThreadPool pool(GENERATE(1, 2, 7));
  std::array<std::vector<Count>, 2> passed;
  const auto work = [&](const Task& task) {
    if (task.index % 3 != 1) task.in_order([&] { passed[0].push_back(task.index); }, 0);
    task.unfinished().in_order([&] { passed[1].push_back(2 * task.index); }, 1);
    task.in_order([&] { passed[1].push_back((2 * task.index) + 1); }, 1);
  };
  parallel_for(300, work, 2);
  std::vector<Count> all(600);
  std::iota(all.begin(), all.end(), 0);
  CHECK(passed[0].size() == 200);
  CHECK(std::ranges::is_sorted(passed[0]));
  CHECK(passed[1] == all);
}

TEST_CASE("a loop throws the error of its earliest task, and no later task gets its turn", "[serial][threads]") {
  const ThreadPool pool(GENERATE(1, 5));
  Count last = -1;
  const auto work = [&](const Task& task) {
    if (task.index == 20) std::this_thread::sleep_for(20ms);
    if (task.index == 20 || task.index == 22) throw failure("task {}", task.index);
    task.in_order([&] { last = task.index; });
  };
  CHECK_THROWS_WITH(parallel_for(100, work, 1), "task 20");
  CHECK(last == 19);
}

TEST_CASE("a loop with fewer tasks than threads gets a thread for each", "[serial][threads]") {
  const ThreadPool pool(8, 4, allowed_cores());
  for (int round = 0; round < 50; ++round) {
    constexpr int tasks = 3;
    std::atomic<int> begun = 0;
    std::atomic<int> met = 0;
    parallel_for(tasks, [&](const Task&) {
      ++begun;
      for (const Stopwatch watch; begun < tasks && watch.seconds() < 10;) std::this_thread::yield();
      if (begun == tasks) ++met;
    });
    REQUIRE(met == tasks);
  }
}

TEST_CASE("borrowed threads work only during a loan", "[serial][threads]") {
  const ThreadPool pool(2, 3, allowed_cores());
  CHECK(most_side_by_side() == 2);
  {
    const ThreadPool::Loan loan;
    CHECK(most_side_by_side() == 5);
  }
  CHECK(most_side_by_side() == 2);
}

TEST_CASE("background work shares the pool, and passes on its error", "[serial][threads]") {
  const int threads = GENERATE(1, 3);
  const ThreadPool pool(threads);
  int side_by_side = 0;
  Background work([&] {
    side_by_side = most_side_by_side();
    throw failure("at the end");
  });
  CHECK_THROWS_WITH(work.finish(), "at the end");
  CHECK(side_by_side == threads);
}

TEST_CASE("background work that is not wanted stops at its next step", "[serial][threads]") {
  const ThreadPool pool(2);
  std::atomic<bool> has_begun = false;
  bool has_ended = false;
  {
    const Background work([&] {
      Meter meter(1);
      has_begun = true;
      for (int step = 0; step < 60'000; ++step, std::this_thread::sleep_for(1ms)) meter.advance(1);
      has_ended = true;
    });
    while (!has_begun) std::this_thread::yield();
  }
  CHECK_FALSE(has_ended);
}

TEST_CASE("only the outermost pass is shown", "[serial]") {
  std::vector<std::optional<double>> shown;
  const Meter::Shown display([&](std::optional<double> done) { shown.push_back(done); });
  {
    Meter outer(4);
    outer.advance(1);
    Meter(10).advance(9);
    outer.advance(5);
  }
  CHECK(shown == std::vector<std::optional<double>>{0.25, 1.0, std::nullopt});
}

TEST_CASE("the passes of background work are shown, even if it is left for the middle of another pass", "[serial]") {
  const ThreadPool pool(1);
  std::vector<double> shown;
  const Meter::Shown display([&](std::optional<double> done) { shown.push_back(done.value_or(-1)); });
  Background work([] { Meter(4).advance(3); });
  Meter outer(2);
  work.finish();
  outer.advance(1);
  CHECK(shown == std::vector{0.75, -1.0, 0.5});
}

TEST_CASE("stopping background work does not wait for the loop of other work", "[serial][threads]") {
  const ThreadPool pool(3);
  std::atomic<int> begun = 0;
  std::atomic<bool> has_stopped = false;
  std::atomic<bool> has_run_out = false;
  std::optional<Background> stopped(std::in_place, [&] {
    ++begun;
    while (!*Background::stop_request()) std::this_thread::yield();
    std::this_thread::sleep_for(20ms);
  });
  while (begun < 1) std::this_thread::yield();
  Background other([&] {
    parallel_for(20'000, [&](const Task& task) {
      ++begun;
      if (!has_stopped) std::this_thread::sleep_for(1ms);
      if (!has_stopped && task.index == 19'999) has_run_out = true;
    });
  });
  while (begun < 2) std::this_thread::yield();
  stopped.reset();
  has_stopped = true;
  other.finish();
  CHECK_FALSE(has_run_out);
}

TEST_CASE("the ranks of a host never have more threads than cores, unless they are more themselves", "[serial]") {
  const auto shares = [](const std::vector<std::vector<int>>& allowed, Count quota = 1000) {
    return share_cores(allowed, quota);
  };
  const std::vector all{0, 1, 2, 3, 4, 5, 6};
  CHECK(shares({all}) == std::vector{7});
  CHECK(shares({all, all, all}) == std::vector{3, 2, 2});
  CHECK(shares({{0, 1}, {2, 3, 4}}) == std::vector{2, 3});
  CHECK(shares({all, {0}}) == std::vector{6, 1});
  CHECK(shares({{0, 1}, {2, 3}, {0, 1}, {2, 3}, {0, 1}}) == std::vector{1, 1, 1, 1, 1});
  CHECK(shares({all, all}, 4) == std::vector{2, 2});
}

}  // namespace dspmv::test
