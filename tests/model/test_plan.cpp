// What `info --gpus` foresees.

#include "model/forecast.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/commands.hpp"
#include "tests/support/file_makers.hpp"
#include "tests/support/systems.hpp"

namespace dspmv::test {

TEST_CASE("a plan has the halos and the imbalance of the run", "[host]") {
  const Folder folder;
  Random random(1);
  std::string matrix = GENERATE("a.mtx", "gen:poisson27:40x30x50", "gen:rmat:12", "gen:arrow:50000",
                                "gen:uniform:30000x70000,per_row=20", "gen:poisson5:1x2");
  if (matrix == "a.mtx") matrix = folder.write(matrix, as_text(arbitrary_matrix(random, 900)));
  const Command options{matrix, "--partition", GENERATE("nnz", "rows")};
  CAPTURE(options);
  const Json real = run(folder, with({"spmv", "--repeat", "1"}, options)).report["partition"];
  Json planned = run(folder, with({"info", "--gpus", std::to_string(world().size())}, options)).report;
  CHECK(planned["verification"]["status"] == "passed");
  for (const auto& [key, value] : real.items()) CHECK(planned["result"]["plan"][key] == value);

  planned["result"].erase("plan");
  CHECK(planned["result"] == run(folder, with({"info"}, options)).report["result"]);
}

TEST_CASE("a plan counts each GPU's neighbours, for any number of them", "[host]") {
  const Folder folder;
  const auto plan_for = [&](const char* gpus) {
    return run(folder, {"info", "gen:poisson7:10x20x64", "--partition", "rows", "--gpus", gpus})
        .report["result"]["plan"];
  };
  const Json plan = plan_for("32");
  CHECK(plan["halo_values"] == 2 * 31 * 200);
  CHECK(plan["largest_halo"] == 400);
  CHECK(plan["parts"].size() == 32);
  CHECK(plan["parts"][0]["neighbours"] == 1);
  CHECK(plan["parts"][7]["neighbours"] == 2);
  CHECK(plan["parts"][7]["rows"] == 400);
  CHECK(plan["parts"][7]["ms"] > plan["parts"][6]["ms"]);  // it is the last in its node
  CHECK(plan_for("1")["link_ms"] == 0);
  CHECK(plan_for("20000")["parts"][19'999]["nnz"] == 0);
}

TEST_CASE("a plan leaves CUDA and NCCL the room that a run does", "[host]") {
  const Folder folder;
  const auto [gpus, gibibytes, words] =
      GENERATE(table<const char*, double, const char*>({{"1", 1, "1.07 GB for CUDA\n"},
                                                        {"2", 2.5, "2.68 GB for CUDA and NCCL"},
                                                        {"64", 5.5, "5.91 GB for CUDA and NCCL"}}));
  const Outcome plan = run(folder, {"info", "gen:poisson5:9x9", "--gpus", gpus});
  CHECK(plan.report["result"]["plan"]["reserve_bytes"] == gibibytes * (1U << 30U));
  CHECK_THAT(plan.out, has(words));
}

TEST_CASE("a plan does not need the memory of a run", "[host]") {
  const Folder folder;
  const std::string wide = folder.write(
      "a.mtx", "%%MatrixMarket matrix coordinate real general\n2 900000000000 2\n1 899999999999 1\n2 5000000000 2\n");
  CHECK(run(folder, {"spmv", wide}).exit == 2);
  const Outcome few = run(folder, {"info", wide, "--gpus", "2"});
  CHECK(few.report["result"]["plan"]["halo_values"] == 2);
  CHECK(few.report["result"]["plan"]["device_bytes"] >= 3.6e12);
  CHECK_THAT(few.err, has("plan for more GPUs"));
}

TEST_CASE("a plan refuses an x whose bytes it cannot count", "[host]") {
  const Folder folder;
  const auto plan_for = [&](Index cols) {
    return run(folder, {"info", folder.write("a.mtx", as_text(GlobalCsr<double>{cols, {0, 1}, {cols - 1}, {1}})),
                        "--gpus", "1"});
  };
  constexpr Index most = Index{1} << 59U;
  CHECK(plan_for(most).report["result"]["plan"]["host_bytes"] >= 8 * most);
  check_refused(plan_for(most + 1), "up to 2^59 columns");
}

TEST_CASE("a plan foresees the bytes of the format and the peak of memory", "[jobs]") {
  if (world().size() > 1) return;
  const Folder folder;
  const std::string matrix =
      GENERATE("gen:poisson27:50x50x50,random", "gen:uniform:300000x200000", "gen:uniform:300000x200000,phases");
  const Json plan = run(folder, {"info", matrix, "--gpus", "1"}).report["result"]["plan"];
  const Json real = run(folder, {"spmv", matrix, "--repeat", "1"}).report;
  const double bytes = plan["bytes_per_entry"].get<double>() * real["matrix"]["nnz"].get<double>();
  CHECK(std::abs(bytes / real["result"]["format_bytes"].get<double>() - 1) < 0.05);
  if (context().backend != Backend::cuda) return;
  CHECK(std::abs(plan["device_bytes"].get<double>() / real["memory"]["device_peak_bytes"][0].get<double>() - 1) < 0.1);
}

TEST_CASE("a plan bounds the memory of a solve", "[jobs]") {
  const Folder folder;
  const std::string matrix =
      GENERATE("gen:diffusion:" + grid_for_memory() + ",sigma=4", "gen:convection:" + grid_for_memory() + ",peclet=5");
  const std::string gpus = std::to_string(world().size());
  const Json planned = run(folder, {"info", matrix, "--gpus", gpus}).report["result"]["plan"]["solve_device_bytes"];
  const Json real = run(folder, {"bench", "solve", matrix, "--repeat", "1"}).report["result"]["matrices"][0];
  const double share = real["peak_bytes"].get<double>() / planned["cg"].get<double>() / world().size();
  CHECK(share > 0.7);
  CHECK(share < 1);
  CHECK(planned["gmres"] >
        planned["cg"].get<Count>() + (50 * size_of<double> * real["rows"].get<Count>() / world().size()));
  CHECK(
      !run(folder, {"info", "gen:uniform:9x7", "--gpus", "1"}).report["result"]["plan"].contains("solve_device_bytes"));
}

TEST_CASE("a plan counts the bytes of complex values", "[serial]") {
  const PartCounts part{.rows = 1000, .columns = 1000, .entries = 50'000};
  const auto least = [&]<Scalar T>(T) { return forecast<T>(part, {}, 1, 0).least_device_bytes; };
  CHECK(least(C128()) - least(double()) == 8 * (part.entries + part.rows + part.columns));
  CHECK(least(C64()) == least(double()));
}

TEST_CASE("a sample of the format does not keep time with the ends of stretches", "[serial]") {
  const GlobalCsr<double> stretch = load("gen:uniform:5465x100000000");  // four rows more than a block of the sample
  FormatSample<double> sample(world(), 128 * stretch.entries());
  for (int i = 0; i < 16; ++i) sample.add(stretch);
  CHECK(std::abs(sample.mean().bytes - 12.1) < 0.1);
}

}  // namespace dspmv::test
