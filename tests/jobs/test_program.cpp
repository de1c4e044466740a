// Whole commands, as a user types them.

#include <filesystem>
#include <iostream>
#include <iterator>
#include <ranges>
#include <sstream>

#include "jobs/job_table.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/commands.hpp"
#include "tests/support/file_makers.hpp"

namespace dspmv::test {
namespace {

/// [[1, 0, 2], [0, -3, 0]]
std::string write_example(const Folder& folder, double scale = 1) {
  return folder.write("a.mtx", matrix_market_text({2, 3}, {{0, 0, scale}, {0, 2, 2 * scale}, {1, 1, -3 * scale}}));
}

}  // namespace

TEST_CASE("spmv from files to a file", "[jobs]") {
  const std::string precision = GENERATE("f64", "f32");
  const Folder folder;
  const Outcome outcome =
      run(folder, {write_example(folder), "--transpose", "--x", folder.write("x", binary_vector<float>({2, 1})),
                   "--alpha", "-0.5", "--beta", "2", "--y", folder.write("y", binary_vector<double>({2, -0.75, 3})),
                   "--repeat", "3", "--precision", precision, "-o", folder / "y.mtx"});
  CHECK(outcome.exit == 0);
  CHECK(folder.read("y.mtx") == "%%MatrixMarket matrix array real general\n3 1\n3\n0\n4\n");
  CHECK_THAT(outcome.out, has("3 x 2, 3 entries") && has("GFLOP/s") && has("speed-up") && has("passed"));
  const Json& report = outcome.report;
  CHECK(report["matrix"] == Json{{"rows", 3}, {"cols", 2}, {"nnz", 3}, {"field", "real"}});
  CHECK(report["result"]["norm"] == 5.0);
  CHECK(report["precision"] == precision);
  CHECK(report["verification"] == Json{{"status", "passed"}, {"method", "full"}, {"error", 0.0}});
  CHECK(report["memory"]["host_peak_bytes"].size() == static_cast<std::size_t>(world().size()));
}

TEST_CASE("spmv with several columns", "[jobs]") {
  const Folder folder;
  const auto array = [&](const char* name, const char* body) {
    return folder.write(name, fmt::format("%%MatrixMarket matrix array real general\n{}", body));
  };
  const std::string a = write_example(folder);
  const std::string x = array("x.mtx", "3 2\n1\n2\n3\n0\n-1\n0\n");
  const std::string name = GENERATE("y.mtx", "y.h5");
  const Outcome outcome =
      run(folder, {a, "--x", x, "--beta", "2", "--y", array("old.mtx", "2 2\n1\n2\n3\n4\n"), "-o", folder / name});
  CHECK(outcome.report["verification"]["status"] == "passed");
  CHECK(dense(load(folder / name)) == Dense{{9, 6}, {-2, 11}});
  CHECK(run(folder, {a, "--transpose", "--x", folder / name, "-o", folder / "z.h5"}).exit == 0);
  CHECK(dense(load(folder / "z.h5")) == Dense{{9, 6}, {6, -33}, {18, 12}});
  check_refused(run(folder, {a, "--x", x, "-o", folder / "y.vec"}), "several columns are written to .h5, ");
  check_refused(run(folder, {a, "--x", x, "--beta", "1", "--y", "ones"}), "equally many columns");
}

TEST_CASE("norm, in f32 where the sums would overflow it", "[jobs]") {
  const Folder folder;
  constexpr double scale = 0x1p126;
  const std::string path = folder.write("a.mtx", matrix_market_text({1, 4}, {{0, 0, 3 * scale}, {0, 3, -3 * scale}}));
  const Json result = run(folder, {"norm", path, "--precision", "f32", "--transpose"}).report["result"];
  CHECK(result["one"] == 6 * scale);
  CHECK(result["inf"] == 3 * scale);
  CHECK(result["max"] == 3 * scale);
}

TEST_CASE("bench checks every result, and compares on a GPU only", "[jobs]") {
  const Folder folder;
  const Outcome outcome = run(folder, {"bench", "spmv", "gen:poisson5:40x30", write_example(folder), "--repeat", "1"});
  CHECK(outcome.report["verification"]["status"] == "passed");
  const Json& rows = outcome.report["result"]["matrices"];
  CHECK(rows.size() == 2);
  CHECK(rows[0]["nnz"] == 5860);
  CHECK(rows[0]["ratio"].is_number() == (context().backend == Backend::cuda));
  for (const Json& ms : rows[0]["peers"]) CHECK(ms.is_number() == (context().backend == Backend::cuda));
}

TEST_CASE("bench averages each of its own groups of matrices", "[serial]") {
  const Folder folder;
  const std::string key = context().backend == Backend::cuda ? "ratio" : "ratio_eigen";
  const Json result = run(folder, {"bench", "spmv", "--group", "small", "--repeat", "1"}).report["result"];
  REQUIRE(result["matrices"].size() == 16);
  double product = 1;
  for (const Json& row : result["matrices"]) {
    CHECK(row["group"] == "small");
    CHECK((row["nnz"] >= 1000 && row["nnz"] <= 1'000'000));
    product *= row[key].get<double>();
  }
  CHECK(result["groups"].size() == 1);
  CHECK(result["groups"]["small"]["mean_" + key].get<double>() == Approx(std::pow(product, 1.0 / 16)));
  CHECK(result["mean_" + key] == result["groups"]["small"]["mean_" + key]);
}

TEST_CASE("bench times blocks and transposes beside every peer", "[jobs]") {
  const Folder folder;
  const bool has_gpu = context().backend == Backend::cuda;
  const std::string vectors = GENERATE("1", "8");
  const Json report =
      run(folder, {"bench", "spmv", "gen:uniform:700x300", "--transpose", "--vectors", vectors, "--repeat", "1"})
          .report;
  CHECK(report["verification"]["status"] == "passed");
  const Json& row = report["result"]["matrices"][0];
  CHECK(row["rows"] == 300);
  CHECK(row["setup_ms"] > 0);
  CHECK(row["copy_ms"] > 0);
  CHECK(row["peers"].contains("cusparse-by-columns") == (vectors == "8" && world().size() == 1));
  if (context().backend == Backend::opencl) return;  // whose peer has a test of its own
  const std::string suffix = has_gpu ? "_in_place" : "_eigen";
  const std::map<std::string, double> peers = row["peers" + suffix];
  CHECK(row["ratio" + suffix] == std::ranges::min(std::views::values(peers)) / row["ms"].get<double>());
  CHECK(report["result"]["worst_ratio" + suffix] == row["ratio" + suffix]);
}

TEST_CASE("a result that overflows fails by name", "[jobs]") {
  const Folder folder;
  const std::string path = write_example(folder, 5e307);
  for (const char* verify : {"full", "off"}) {
    check_refused(run(folder, {path, "--alpha", "9", "--verify", verify, "-o", folder / "y.h5"}), "overflows f64", 1);
  }
  check_refused(run(folder, {"norm", path}), "'frobenius' norm overflows", 1);
  CHECK(folder.names() == std::vector<std::string>{"a.mtx", "report.json"});
}

TEST_CASE("only the halo travels, and the check can be sampled or left out", "[host]") {
  const Folder folder;
  const Json report = run(folder, {"gen:poisson5:100x800", "--partition", "rows", "--verify", "sample"}).report;
  CHECK(report["partition"]["halo_values"] == 200 * (world().size() - 1));
  CHECK(report["verification"]["method"] == "sample");
  CHECK(run(folder, {"gen:poisson5:9x9", "--verify", "off"}).report["verification"]["status"] == "skipped");
}

TEST_CASE("values beyond the precision are refused, and so are those below it that matter", "[host]") {
  const Folder folder;
  check_refused(run(folder, {write_example(folder, 2e38), "--precision", "f32"}),
                "column 2 (counted from 0) come to 4e+38");
  check_refused(run(folder, {folder.write("a.mtx", matrix_market_text({1, 1}, {{0, 0, 1e308}, {0, 0, 1e308}}))}),
                "too large for f64");
  for (const double scale : {1e-60, 1e-44}) {
    check_refused(run(folder, {write_example(folder, scale), "--precision", "f32"}), "too small for f32");
  }
  check_refused(run(folder, {write_example(folder), "--x", folder.write("x", "1e-60\n0\n0\n"), "--precision", "f32"}),
                "x: its values reach only 1e-60");
  const std::string graded = folder.write("a.mtx", matrix_market_text({2, 2}, {{0, 0, 1}, {1, 1, 1e-60}}));
  check_refused(run(folder, {graded, "--precision", "f32"}), "became zero: 1", 0);
  check_refused(run(folder, {"lsqr", graded, "ones", "--precision", "f32"}), "may decide the answer");
  check_refused(run(folder, {"eigs", graded, "--which", "smallest", "--precision", "f32"}), "may decide the answer");
}

TEST_CASE("bad usage gets one message, status 2 and a fresh report", "[host]") {
  const Folder folder;
  const std::string a = write_example(folder);
  const std::string original = folder.read("a.mtx");
  on_root(world(), [&] { std::filesystem::create_symlink(a, folder / "link.mtx"); });
  const std::vector<std::pair<Command, std::string>> cases{
      {{"norm"}, "norm needs a matrix"},
      {{a, a}, "takes one matrix"},
      {{"nrom", a, "-k", "3"}, "'nrom' is neither a file nor a job"},
      {{"norm", a, "--seed", "5"}, "no effect"},
      {{"--transpose", "norm", a}, "the job comes first"},
      {{a, "norm"}, "the job comes first"},
      {{"-k", "3", "eigs", a}, "the job comes first, as in: dspmv eigs"},
      {{"bench"}, "BENCHMARK"},
      {{"bench", "spmm"}, "no benchmark 'spmm'"},
      {{"bench", "spmv", a, "absent.mtx"}, "absent.mtx"},
      {{"bench", "spmv", a, "--vectors", "0"}, "--vectors takes a whole number"},
      {{"bench", "spmv", a, "--group", "small"}, "no effect"},
      {{"bench", "spgemm", a, "--vectors", "2"}, "no effect"},
      {{"norm", a, "--alpha", "2"}, "--alpha"},
      {{a, "--beta", "2"}, "--y"},
      {{a, "--y", a}, "--beta"},
      {{a, "--alpha", "nan"}, "finite"},
      {{a, "--alpha", "1e39", "--precision", "f32"}, "range of f32"},
      {{a, "--repeat", "0"}, "--repeat takes a whole number"},
      {{a, "--seed", "-1"}, "--seed takes a whole number"},
      {{a, "--format", "coo"}, "auto|csr|ell|sell|cusparse"},
      {{a, "--format", "cusparse"}, "needs a GPU"},
      {{a, "--x", folder.write("x", binary_vector<double>({1, 2}))}, "has 2 values, but needs 3, one for each column"},
      {{a, "-o", ""}, "empty name"},
      {{a, "-o", folder / "y.txt"}, ".npz or .mtx"},
      {{a, "-o", folder / "absent/y.h5"}, "cannot write in its folder"},
      {{a, "-o", folder / "link.mtx"}, "would overwrite"},
      {{"gen:tile:" + a + ",copies=2", "-o", a}, "would overwrite"},
      {{"gen:poisson7:9000x9000x9000"}, "of host memory"},
      {{"gen:arrow:1000000", "--format", "ell"}, "would need"},
  };
  for (const auto& [command, cause] : cases) check_refused(run(folder, command), cause);

  check_refused(run_exactly({"--report", a}), "must end in .json");
  const std::string disguised = folder.write("a.json", original);
  check_refused(run_exactly({disguised, "--report=" + disguised}), "would overwrite");
  check_refused(run_exactly({"--backend", "cpu", "--transport", "nccl"}), "cannot go with");
  CHECK(folder.read("a.mtx") == original);
  CHECK(folder.read("a.json") == original);
}

TEST_CASE("an output keeps its link and its permissions", "[host]") {
  namespace fs = std::filesystem;
  const Folder folder;
  const Command command{write_example(folder), "-o", folder / "link.mtx"};
  on_root(world(), [&] { fs::create_symlink("y.mtx", folder / "link.mtx"); });
  CHECK(run(folder, command).exit == 0);
  constexpr fs::perms private_file = fs::perms::owner_read | fs::perms::owner_write;
  on_root(world(), [&] { fs::permissions(folder / "y.mtx", private_file); });
  CHECK(run(folder, command).exit == 0);
  CHECK(fs::is_symlink(folder / "link.mtx"));
  CHECK(fs::status(folder / "y.mtx").permissions() == private_file);
}

// It kills the process, so it runs only by name, and ctest judges what it prints.
TEST_CASE("an exception on one rank alone ends the job", "[.][abandon]") {
  std::stringbuf read_only(std::ios::in);
  std::ostream throws_when_rank_0_prints(&read_only);
  throws_when_rank_0_prints.exceptions(std::ios::badbit);
  Program program(world(), {"dspmv", "gen:poisson5:9x9", "--backend", "cpu"}, {throws_when_rank_0_prints, std::cerr});
  program.abandon_on_terminate();
  [&]() noexcept { program.run(); }();  // NOLINT(bugprone-exception-escape): as in main, nothing may catch it
  FAIL("the job went on");
}

TEST_CASE("a name stays text in the report", "[host]") {
  const Folder folder;
  CHECK(run(folder, {"\"},\n\xff"}).report["command"][1] == "\"},\n\xef\xbf\xbd");
}

TEST_CASE("options may stand anywhere after the first word of a job", "[host]") {
  const Folder folder;
  const Json report = run(folder, {"bench", "--vectors", "2", "spmv", "--repeat", "1", "gen:poisson5:3x3"}).report;
  CHECK(report["job"] == "bench");
  CHECK(report["result"].at("vectors") == 2);
  CHECK(run(folder, {"--repeat", "1", "gen:poisson5:3x3"}).report["job"] == "spmv");
}

TEST_CASE("each job has help with an example", "[host]") {
  for (const JobEntry& entry : job_table) {
    std::istringstream name{std::string(entry.name)};
    const Outcome help = run_exactly(with({std::istream_iterator<std::string>(name), {}}, {"--help"}));
    CHECK(help.exit == 0);
    CHECK_THAT(help.out, has(fmt::format("dspmv {} [OPTIONS]", entry.name)) && has("Example:") && has("--backend"));
  }
  CHECK_THAT(run_exactly({"--help"}).out, has("Jobs:"));
  CHECK_THAT(run_exactly({"--version"}).out, has("dspmv 0."));
}

}  // namespace dspmv::test
