// The rules that need no cluster to be tested: which GPU, what is a stall, and when to write a checkpoint.

#include "core/stall.hpp"
#include "device/gpu_binding.hpp"
#include "jobs/checkpoint_schedule.hpp"
#include "tests/catch.hpp"
#include "tests/support.hpp"

namespace dspmv::test {
namespace {

/// Each rank sees the cards that its letters name. Returns the letter that each takes.
std::string bound(const std::vector<std::string>& seen) {
  std::vector<std::vector<Uuid>> visible(seen.size());
  for (std::size_t rank = 0; rank < seen.size(); ++rank) {
    for (const char card : seen[rank]) visible[rank].push_back({card});
  }
  std::string taken;
  for (const int choice : bind_gpus(visible)) taken += seen[taken.size()].at(choice);
  return taken;
}

Count most_sharers(const std::string& taken) {
  Count most = 0;
  for (const char card : taken) most = std::max(most, std::ranges::count(taken, card));
  return most;
}

/// By trying every way.
Count fewest_sharers(const std::vector<std::string>& seen) {
  std::vector<std::string> ways{""};
  for (const std::string& cards : seen) {
    std::vector<std::string> longer;
    for (const std::string& way : ways) {
      for (const char card : cards) longer.push_back(way + card);
    }
    ways = longer;
  }
  return most_sharers(std::ranges::min(ways, {}, most_sharers));
}

}  // namespace

TEST_CASE("ranks take their GPUs however the launcher shows them", "[serial]") {
  CHECK(bound({"abcd", "abcd", "abcd", "abcd"}) == "abcd");  // --gpus-per-node
  CHECK(bound({"a", "b", "c", "d"}) == "abcd");              // --gpus-per-task=1
  CHECK(bound({"ab", "cd"}) == "ac");                        // --gpus-per-task=2
  CHECK(bound({"db", "db"}) == "db");                        // CUDA_VISIBLE_DEVICES=3,1
  CHECK(bound({"ab", "cd", "ab", "cd"}) == "acbd");          // by socket, or dealt to two nodes in turn
  CHECK(bound({"ab", "ba"}) == "ab");
  CHECK(bound({"ab", "ab", "ab", "ab", "ab"}) == "ababa");
  CHECK(bound({"ab", "bc", "a"}) == "bca");
  CHECK(bound({"a", "a", "bc", "bc"}) == "aabc");
}

TEST_CASE("no GPU has more sharers than it must", "[serial]") {
  Random random(GENERATE(range(0, 200)));
  std::vector<std::string> seen(1 + random.below(7));
  for (std::string& cards : seen) {
    cards = "abcde";
    while (cards.size() > 1 && random.below(5) > 0) cards.erase(random.below(std::ssize(cards)), 1);
  }
  CHECK(most_sharers(bound(seen)) == fewest_sharers(seen));
}

TEST_CASE("a UUID reads as nvidia-smi prints it", "[serial]") {
  CHECK(to_string({0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, '\xff'}) ==
        "GPU-00010203-0405-0607-0809-0a0b0c0d0eff");
}

TEST_CASE("waiting for a rank that works is no stall", "[serial]") {
  const std::vector<Vitals> ranks{{0, "n1", {.idle_seconds = 0}, 0}, {1, "n2", {1e4, 0, Wait::ranks}, 1}};
  CHECK_FALSE(find_stalled_rank(ranks, 10));
  CHECK_FALSE(find_standstill(ranks, 10));
}

TEST_CASE("a stall names its rank and its kind", "[serial]") {
  std::vector<Vitals> ranks{{0, "n1", {20, 0, Wait::ranks}}, {1, "n2", {20, 2'000'000'000, Wait::ranks}}};
  CHECK_THAT(find_standstill(ranks, 10).value_or(""), has("all ranks have waited for one another for 10 s"));
  CHECK_FALSE(find_standstill(ranks, 21));
  ranks[1].pulse.wait = Wait::device;
  CHECK_THAT(find_standstill(ranks, 10).value_or(""), has("rank 1 on n2 has waited for its GPU"));
  CHECK_FALSE(find_stalled_rank(ranks, 10));
  ranks[1].pulse.wait = Wait::none;
  CHECK_THAT(find_stalled_rank(ranks, 10).value_or(""), has("rank 1 on n2 has been blocked"));
  ranks[1].silent_seconds = 10;
  CHECK_THAT(find_stalled_rank(ranks, 10).value_or(""), has("rank 1 on n2 has given no sign") && has("2.00 GB"));
  ranks[1].pulse.is_last = true;
  CHECK_FALSE(find_stalled_rank(ranks, 10));
}

TEST_CASE("checkpoints come an interval after the last try", "[serial]") {
  CheckpointSchedule schedule(100, std::nullopt, 50);
  schedule.note_pause(149);
  CHECK_FALSE(schedule.is_due());
  schedule.note_pause(150);
  CHECK(schedule.is_due());
  schedule.note_write(170, std::nullopt);
  schedule.note_pause(269);
  CHECK_FALSE(schedule.is_due());
  CHECK_FALSE(schedule.is_time_up(1e18));
  CHECK_FALSE(schedule.is_late());
}

TEST_CASE("the last checkpoint ends before the limit, and not long before", "[serial]") {
  constexpr double limit = 3600;
  const double bytes = GENERATE(1e3, 1e10, 1e12);
  const double write_seconds = bytes / GENERATE(2e9, 2e10);
  const double step_seconds = GENERATE(0.5, 20.0);
  CheckpointSchedule schedule(1e9, limit, 0);
  double now = 0;
  int writes = 0;
  for (bool has_stopped = false; !has_stopped;) {
    schedule.note_pause(now += step_seconds);
    if (!schedule.is_time_up(bytes)) continue;
    schedule.note_write(now += write_seconds, bytes);
    ++writes;
    has_stopped = schedule.is_time_up(bytes);
  }
  CHECK(now < limit);
  CHECK(now >= limit - 30 - 3 * step_seconds - 2 * write_seconds);
  CHECK(writes <= 2);
}

}  // namespace dspmv::test
