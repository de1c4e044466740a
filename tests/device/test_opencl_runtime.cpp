// What only the OpenCL back end has. Its kernels are tested with those of the others.

#include <filesystem>
#include <future>
#include <numeric>
#include <ranges>

#include "device/context_openers.hpp"
#include "device/opencl/backend.hpp"
#include "device/opencl/dialect.hpp"
#include "device/opencl/operations/executor.hpp"
#include "device/sell/totals.hpp"
#include "dist/spgemm/plan.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/commands.hpp"
#include "tests/support/local_products.hpp"

namespace dspmv::test {

TEST_CASE("portable C++ becomes OpenCL C", "[opencl]") {
  using opencl::to_opencl_c;
  CHECK(to_opencl_c("#pragma once\nnamespace a {\ntemplate <Scalar T>\n// why\n}  // namespace a\n").empty());
  CHECK(to_opencl_c("DSPMV_PORTABLE Wide<T> f(CsrView<T> a, const T* x, View<const Index> i) {") ==
        "static inline Wide f(CsrView a, global const T* x, View(Index) i) {\n");
  CHECK(to_opencl_c("const auto n = static_cast<int>(Count{k} * static_cast<T>(v));") ==
        "const int n = cast(int, (Count){k} * to_T(v));\n");
  CHECK(to_opencl_c("n = Lanes::sum([&](int lane) {\n  return self.sizes[lane];  // why\n});") ==
        "n = Lanes_sum(lane, (self->sizes[lane]));\n");
  CHECK(to_opencl_c("enum class Side : std::uint8_t {\n  left,  ///< why\n  right,\n};") ==
        "typedef uint8_t Side;\nenum {\n  Side_left,\n  Side_right,\n};\n");
  CHECK(to_opencl_c("struct Pair {\n  int* a = nullptr;\n  int sum() const {\n    int b;\n  }\n};") ==
        "typedef struct {\n  global int* a;\n} Pair;\nDEFINE_VIEW(Pair);\n");
}

TEST_CASE("a kernel that does not compile names itself, its device and the fault", "[opencl]") {
  opencl::Queue& queue = opencl::queue_of(device());
  Buffer<double> x(device(), std::vector{2.0});
  const auto run_with = [&](const char* multiplier) {
    const auto source = [] { return std::string("void twice(global T* x) { *x *= multiplier; }\n"); };
    queue.run_from<double>({"test", "twice", opencl::define("multiplier", multiplier)}, source, {1, 1}, x.data());
  };
  CHECK_THROWS_WITH(run_with("unheard_of"),
                    has("twice_kernel does not compile") && has(queue.info().name) && has("unheard_of"));
  run_with("2");
  CHECK(download_one(device(), x.data()) == 4);
}

TEST_CASE("the cache of programs gives back only a whole binary, and only for its key", "[opencl]") {
  const Folder folder;
  const opencl::ProgramCache cache(folder / "");
  using Binary = opencl::ProgramCache::Binary;
  unsigned char compilations = 0;
  const auto compile = [&] { return Binary{++compilations, '\n', 0, 255}; };
  const Binary first = cache.find_or_add("key", compile);
  CHECK(cache.find_or_add("key", compile) == first);
  const std::string file = folder / std::ranges::min(folder.names());  // the other is its lock
  CHECK(cache.find_or_add("other", compile).front() == 2);
  std::filesystem::resize_file(file, std::filesystem::file_size(file) - 1);
  CHECK(cache.find_or_add("key", compile).front() == 3);
  CHECK(cache.find_or_add("key", compile).front() == 3);
  CHECK(opencl::ProgramCache(file + "/below").find_or_add("key", compile).empty());
}

TEST_CASE("of those that want one program at once, only the first compiles it", "[opencl]") {
  const Folder folder;
  std::atomic<int> compilations = 0;
  const auto fetch = [&] {
    return opencl::ProgramCache(folder / "").find_or_add("key", [&] {
      ++compilations;
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
      return opencl::ProgramCache::Binary{7};
    });
  };
  std::array all{std::async(std::launch::async, fetch), std::async(std::launch::async, fetch)};
  for (auto& one : all) CHECK(one.get() == opencl::ProgramCache::Binary{7});
  CHECK(compilations == 1);
}

TEST_CASE("a released buffer serves the next of its size, and a view finds its place in it", "[opencl]") {
  opencl::Memory memory(opencl::queue_of(device()).context(), 1 << 20);
  void* first = memory.acquire(100'000, false);
  const opencl::Location inside = memory.locate(static_cast<char*>(first) + 100'000);
  CHECK(inside.buffer == memory.locate(first).buffer);
  CHECK(inside.offset == 100'000);
  memory.release(first, false);
  CHECK(memory.acquire(50'000, false) != first);
  CHECK(memory.acquire(99'999, false) == first);
  CHECK_THROWS_WITH(memory.locate(&memory), has("memory of the host"));
}

TEST_CASE("a product is cut into batches that fit the largest allocation", "[opencl]") {
  opencl::DeviceInfo info = opencl::queue_of(device()).info();
  info.largest_allocation = 200'000;
  Context small{world(), Backend::opencl, opencl::open_device(info, Count{1} << 30U)};
  small.transport = make_mpi_transport(small.comm, *small.device);
  CHECK_THROWS_WITH(Buffer<double>(*small.device, 25'001), has("allows at most 200") && has("use more ranks"));

  Random random(1);
  const GlobalCsr<double> a = whole_matrix<double>({500, 500}, random, [](Index /*row*/) { return 20; });
  const std::array square{on_devices(a, Balance::entries, small), on_devices(a, Balance::entries, small)};
  FetchedFactors<double> factors(shares_of(square), {});
  SpgemmPlan<double> plan(factors, default_cap(small));
  CHECK(plan.entries() == product(a, a).entries());
  CHECK(plan.batches().size() > 1);
  for (const Range batch : plan.batches()) CHECK(factors.multiply(batch, 2).values.bytes() <= info.largest_allocation);
}

TEST_CASE("scans and sorts work across the edges of their tiles", "[opencl]") {
  const opencl::Executor<double> executor(opencl::queue_of(device()));
  const Count size = GENERATE(0, 1, 2047, 2048, 2049, (2048 * 2048) + 1);
  Random random(size);
  std::vector<unsigned> keys(size);
  for (unsigned& key : keys) key = static_cast<unsigned>(random.below(300));

  std::vector<LocalIndex> order(size);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](LocalIndex place) { return keys[place]; });
  CHECK((download(device(), executor.order_by({device(), keys}, 9).view()) == order));

  std::vector<sell::Totals> totals(size);
  std::ranges::transform(keys, totals.begin(), [](Count key) { return sell::Totals{key, 1, key << 32U, -key}; });
  Buffer<sell::Totals> scanned(device(), totals);
  executor.scan(scanned.view());
  std::exclusive_scan(totals.begin(), totals.end(), totals.begin(), sell::Totals{});
  CHECK(std::ranges::equal(std::as_bytes(std::span(totals)),
                           std::as_bytes(std::span<const sell::Totals>(download(device(), scanned.view())))));
}

TEST_CASE("distinct indices may need more than 32 bits", "[opencl]") {
  const Index large = GENERATE(Index{UINT32_MAX}, Index{1} << 32U, Index{1} << 62U);
  const opencl::Executor<double> executor(opencl::queue_of(device()));
  CHECK(executor.distinct({device(), std::vector<Index>{large, 7, 0, large, 7}}) == std::vector<Index>{0, 7, large});
}

// It is small enough for races.sh, where no job calls this kernel.
TEST_CASE("a dot product conjugates its first vector", "[opencl][oclgrind]") {
  const Buffer<C128> x(device(), std::vector{C128(1, 2), C128(0, 1)});
  const Buffer<C128> y(device(), std::vector{C128(3, 0), C128(1, 1)});
  Buffer<double> parts(device(), Count{2} * most_partial_sums);
  REQUIRE(device().kernels<C128>().dense().dot(x.view(), y.view(), parts.data()) == 1);
  CHECK(download_one(device(), parts.data()) == 4);
  CHECK(download_one(device(), parts.data() + most_partial_sums) == -7);
}

// Oclgrind's device is a discrete GPU, and PoCL's is not.
TEST_CASE("an automatic choice takes a discrete GPU after its test product, and no other", "[opencl][oclgrind]") {
  const bool is_discrete = opencl::queue_of(device()).info().kind == opencl::DeviceKind::discrete_gpu;
  Context chosen{world()};
  CHECK(try_opencl_gpus(chosen) == is_discrete);
  CHECK(chosen.backend == (is_discrete ? Backend::opencl : Backend::cpu));
  CHECK(chosen.notes.empty());
}

}  // namespace dspmv::test
