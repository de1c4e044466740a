// The rules that need no cluster to be tested: which GPU and how much of it, what is a stall, and when to write a
// checkpoint.

#include <cstdlib>

#include "core/stall.hpp"
#include "device/gpu_binding.hpp"
#include "device/gpu_environment.hpp"
#include "device/gpu_memory.hpp"
#include "jobs/runtime/checkpoint_schedule.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/support.hpp"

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

/// A rank for each pair of letters, which name its host and its GPU.
std::string sharing_note(const std::vector<std::string>& taken, Count allocated, bool are_slices = false) {
  std::vector<std::string> hosts;
  std::vector<Placement> ranks;
  for (const std::string& letters : taken) {
    hosts.push_back(letters.substr(0, 1));
    ranks.push_back({{letters[0], letters[1]}, are_slices, allocated});
  }
  return find_needless_sharing(hosts, ranks).value_or("");
}

// NOLINTBEGIN(concurrency-mt-unsafe): no other thread uses the environment
/// For its lifetime, what tells of GPUs has these values or none.
class GpuVariables {
 public:
  explicit GpuVariables(const std::map<std::string, std::string>& values) {
    for (const char* name : {"CUDA_VISIBLE_DEVICES", "OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "SLURM_LOCALID",
                             "SLURM_GPUS_ON_NODE", "NCCL_GRAPH_REGISTER", "NCCL_CONF_FILE", "HOME"}) {
      saved_[name] = value_of(name);
      set(name, values.contains(name) ? values.at(name) : "unset");
    }
  }
  GpuVariables(const GpuVariables&) = delete;
  GpuVariables& operator=(const GpuVariables&) = delete;
  ~GpuVariables() {
    for (const auto& [name, value] : saved_) set(name, value);
  }

  static std::string value_of(const char* name) {
    const char* value = std::getenv(name);
    return value == nullptr ? "unset" : value;
  }

 private:
  static void set(const std::string& name, const std::string& value) {
    value == "unset" ? unsetenv(name.c_str()) : setenv(name.c_str(), value.c_str(), 1);
  }

  std::map<std::string, std::string> saved_;
};
// NOLINTEND(concurrency-mt-unsafe)

std::string once_prepared(const char* name, const std::map<std::string, std::string>& values) {
  const GpuVariables variables(values);
  prepare_gpu_environment();
  return GpuVariables::value_of(name);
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
  CHECK(to_string({}, true) == "MIG-00000000-0000-0000-0000-000000000000");
}

TEST_CASE("the ranks of a host put different MIG slices first", "[serial]") {
  const char* visible = "CUDA_VISIBLE_DEVICES";
  const auto list_for = [&](const char* list, const char* rank) {
    return once_prepared(visible, {{visible, list}, {"SLURM_LOCALID", rank}});
  };
  CHECK(list_for("MIG-a,MIG-b,MIG-c", "0") == "MIG-a,MIG-b,MIG-c");
  CHECK(list_for("MIG-a,MIG-b,MIG-c", "2") == "MIG-c,MIG-a,MIG-b");
  CHECK(list_for("MIG-a,GPU-b,MIG-c", "4") == "GPU-b,MIG-c,MIG-a");
  for (const char* kept : {"MIG-a", "0,1", "GPU-a,GPU-b", "MIG-a,7", "", "-1,MIG-a", "unset"}) {
    CHECK(list_for(kept, "1") == kept);
  }
  CHECK(
      once_prepared(visible, {{visible, "MIG-a,MIG-b"}, {"SLURM_LOCALID", "0"}, {"OMPI_COMM_WORLD_LOCAL_RANK", "1"}}) ==
      "MIG-b,MIG-a");
}

TEST_CASE("the GPUs of a job are counted from the launcher's variables", "[serial]") {
  const auto count = [](const char* list, const char* on_node) {
    const GpuVariables variables({{"CUDA_VISIBLE_DEVICES", list}, {"SLURM_GPUS_ON_NODE", on_node}});
    return count_allocated_gpus();
  };
  CHECK(count("unset", "unset") == 0);
  CHECK(count("0,1,2", "unset") == 3);
  CHECK(count("0,-1,2", "unset") == 1);
  CHECK(count("MIG-a", "4") == 4);
}

TEST_CASE("ranks that share a GPU are told if the job was given more", "[serial]") {
  CHECK_THAT(sharing_note({"xa", "xa", "xa"}, 4, true), has("3 ranks share one MIG slice on x") && has("4 and uses 1"));
  CHECK_THAT(sharing_note({"xa", "xb", "ya", "ya"}, 2), has("2 ranks share one GPU on y"));
  CHECK_THAT(sharing_note({"xa", "xa"}, 0, true), has("may hide others"));
  CHECK(sharing_note({"xa", "xb", "xa", "xb"}, 2, true).empty());
  CHECK(sharing_note({"xa", "xb"}, 8).empty());
  CHECK(sharing_note({"xa", "xa"}, 0).empty());
}

TEST_CASE("NCCL registers no buffers of a graph unless the user says so", "[serial]") {
  const Folder folder;
  const char* name = "NCCL_GRAPH_REGISTER";
  const std::string config = folder.write(".nccl.conf", "NCCL_DEBUG=WARN\nNCCL_GRAPH_REGISTER=1\n");
  const std::string other = folder.write("other.conf", "#NCCL_GRAPH_REGISTER=1\n");
  CHECK(once_prepared(name, {}) == "0");
  CHECK(once_prepared(name, {{name, ""}}) == "0");
  CHECK(once_prepared(name, {{name, "1"}}) == "1");
  CHECK(once_prepared(name, {{"HOME", folder / ""}}) == "unset");
  CHECK(once_prepared(name, {{"NCCL_CONF_FILE", config}}) == "unset");
  CHECK(once_prepared(name, {{"HOME", folder / ""}, {"NCCL_CONF_FILE", other}}) == "0");
}

TEST_CASE("a rank leaves NCCL the room to reach every other on its host", "[serial]") {
  constexpr Count gibibyte = Count{1} << 30U;
  // Eight H100s were reported to hold 4.34 GB each after an all-to-all, with their contexts.
  CHECK(cuda_reserve_bytes + nccl_reserve_bytes(90, 8) > 4.34 * gibibyte);
  for (const int capability : {80, 100, 103}) CHECK(nccl_reserve_bytes(capability, 8) == nccl_reserve_bytes(90, 8));
  for (const int capability : {86, 89, 120}) CHECK(nccl_reserve_bytes(capability, 8) < 2 * gibibyte);
  CHECK(gpu_capacity(80 * gibibyte, 4, 3 * gibibyte) == 17 * gibibyte);
  CHECK(gpu_capacity(80 * gibibyte, 80, gibibyte) == gibibyte / 2);
}

TEST_CASE("waiting for a rank that works is no stall", "[serial]") {
  const std::vector<RankStatus> ranks{{0, "n1", {.idle_seconds = 0}, 0}, {1, "n2", {1e4, 0, Wait::ranks}, 1}};
  CHECK_FALSE(find_stalled_rank(ranks, 10));
  CHECK_FALSE(find_standstill(ranks, 10));
}

TEST_CASE("a stall names its rank and its kind", "[serial]") {
  std::vector<RankStatus> ranks{{0, "n1", {20, 0, Wait::ranks}}, {1, "n2", {20, 2'000'000'000, Wait::ranks}}};
  CHECK_THAT(find_standstill(ranks, 10).value_or(""), has("all ranks have waited for one another for 10 s"));
  CHECK_FALSE(find_standstill(ranks, 21));
  ranks[1].heartbeat.wait = Wait::device;
  CHECK_THAT(find_standstill(ranks, 10).value_or(""), has("rank 1 on n2 has waited for its GPU"));
  CHECK_FALSE(find_stalled_rank(ranks, 10));
  ranks[1].heartbeat.wait = Wait::none;
  CHECK_THAT(find_stalled_rank(ranks, 10).value_or(""), has("rank 1 on n2 has been blocked"));
  ranks[1].silent_seconds = 10;
  CHECK_THAT(find_stalled_rank(ranks, 10).value_or(""), has("rank 1 on n2 has given no sign") && has("2.00 GB"));
  ranks[1].heartbeat.is_last = true;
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
