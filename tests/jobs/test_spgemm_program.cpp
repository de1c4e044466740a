// The spgemm job and its benchmark, as a user types them.

#include "tests/support/catch.hpp"
#include "tests/support/commands.hpp"
#include "tests/support/file_makers.hpp"
#include "tests/support/hdf5_maker.hpp"

namespace dspmv::test {
namespace {

std::string write_matrix(const Folder& folder, const std::string& name, const GlobalCsr<double>& a) {
  return folder.write(name, as_text(a));
}

GlobalCsr<double> single(double value) {
  return {1, {0, 1}, {0}, {value}};
}

}  // namespace

TEST_CASE("the check may read HDF5 while C's file is made", "[jobs][threads]") {
  const Folder folder;
  const GlobalCsr<double> a = load("gen:poisson5:100x100");
  const std::string path = write_hdf5(folder / "a.h5", [&](const Hdf5Maker& file) {
    file.scipy_arrays("/X", a, {64});
    file.attribute("/X", "encoding-type", "csr_matrix");
    file.attribute("/X", "shape", std::vector<Index>{a.rows(), a.cols});
  });
  for (int turn = 0; turn < 20 / world().size(); ++turn) {
    REQUIRE(run(folder, {"spgemm", path, "-o", folder / "c.h5"}).exit == 0);
  }
}

TEST_CASE("each kind of product, to each kind of file, in batches", "[jobs]") {
  const auto [output, precision] =
      GENERATE(std::pair{"c.h5", "f64"}, std::pair{"c.mtx", "f32"}, std::pair{"c.h5", "f32"}, std::pair{"c.csr", "f32"},
               std::pair{"c.petsc", "f64"});
  const Folder folder;
  Random random(1);
  const GlobalCsr<double> a = whole_matrix({400, 400}, random, [](Index row) { return row % 17; });
  const GlobalCsr<double> b = whole_matrix({400, 150}, random, [](Index row) { return row % 9; });
  const std::string a_file = write_matrix(folder, "a.mtx", a);
  const std::string b_file = write_matrix(folder, "b.mtx", b);
  const std::vector<std::pair<Command, GlobalCsr<double>>> cases{
      {{a_file}, product(a, a)},
      {{a_file, b_file}, product(a, b)},
      {{b_file, "--transpose"}, product(transposed(b), b)},
      {{b_file, a_file, "--transpose"}, product(transposed(b), a)},
      {{a_file, b_file, "--galerkin"}, product(transposed(b), product(a, b))},
      {{a_file, b_file, "--galerkin", "--transpose"}, product(transposed(b), product(transposed(a), b))}};
  for (const auto& [command, expected] : cases) {
    CAPTURE(command, output, precision);
    const Outcome outcome =
        run(folder, with({"spgemm", "--memory", "36K", "--precision", precision, "-o", folder / output}, command));
    CHECK(outcome.exit == 0);
    CHECK(outcome.report["verification"]["status"] == "passed");
    CHECK(outcome.report["result"]["nnz"] == expected.entries());
    CHECK(outcome.report["result"]["batches"] > (world().size() == 1 ? 1 : 0));
    CHECK((load(folder / output) == expected));
  }
}

TEST_CASE("a product's file and report, in full", "[jobs]") {
  const Folder folder;
  const std::string a = write_matrix(folder, "a.mtx", {2, {0, 2, 2, 3}, {0, 1, 1}, {1, -1, 4}});
  const std::string b = write_matrix(folder, "b.mtx", {10, {0, 2, 3}, {0, 9, 9}, {-3, 1, 1}});
  const Outcome outcome = run(folder, {"spgemm", a, b, "--repeat", "3", "--deterministic", "-o", folder / "c.mtx"});
  CHECK(folder.read("c.mtx") ==
        "%%MatrixMarket matrix coordinate real general\n3 10 3\n"
        "1  1                       -3\n"
        "1 10                        0\n"
        "3 10                        4\n");
  const Json& result = outcome.report["result"];
  for (const auto& [key, value] :
       {std::pair{"rows", 3}, {"cols", 10}, {"nnz", 3}, {"products", 4}, {"frobenius", 5}, {"batches", 1}}) {
    CHECK(result[key] == value);
  }
  CHECK(result["ms"] > 0);
  CHECK(outcome.report["matrix"] == Json{{"rows", 3}, {"cols", 2}, {"nnz", 3}, {"field", "real"}});

  const Json counted = run(folder, {"spgemm", a, b, "--count-only"}).report;
  CHECK(counted["result"]["nnz"] == 3);
  CHECK(counted["result"]["frobenius"].is_null());
  CHECK(counted["verification"]["status"] == "passed");
}

TEST_CASE("products with nothing in them, with the longest numbers, and with 64-bit columns", "[jobs]") {
  const std::string output = GENERATE("c.h5", "c.mtx");
  const Folder folder;
  const GlobalCsr<double> wide{
      Index{1} << 40U, {0, 2}, {5, Index{1} << 39U}, {-2.2250738585072014e-308, -1.2345678901234567e-4}};
  const std::vector<std::pair<GlobalCsr<double>, GlobalCsr<double>>> cases{
      {{1, {0, 0, 0}}, single(2)}, {{1}, single(2)}, {{0, {0, 0, 0}}, {4}}, {single(1), wide}};
  for (const auto& [a, b] : cases) {
    const Command command{"spgemm", write_matrix(folder, "a", a), write_matrix(folder, "b", b), "-o", folder / output};
    CHECK(run(folder, command).exit == 0);
    CHECK((load(folder / output) == product(a, b)));
  }
}

TEST_CASE("a sampled check says so, and allows for underflow in every step", "[jobs]") {
  const Folder folder;
  constexpr Index size = 70'000;
  std::vector<Entry<double>> small;
  std::vector<Entry<double>> mixed;
  for (Index row = 0; row < size; ++row) {
    small.push_back({row, row, 1.1e-30});
    mixed.insert(mixed.end(), {{row, row, 1.3e-12}, {row, (row + 1) % size, 1.7e15}});
  }
  const Outcome outcome = run(folder, {"spgemm", folder.write("a", matrix_market_text({size, size}, small)),
                                       folder.write("b", matrix_market_text({size, size}, mixed)), "--galerkin",
                                       "--precision", "f32", "--verify", "sample"});
  CHECK(outcome.exit == 0);
  CHECK_THAT(outcome.out, has("a sample of 65,536 rows exactly, and every row by C x"));
  CHECK(outcome.report["verification"]["method"] == "sample");
  CHECK(outcome.report["verification"]["probed"] == true);
}

TEST_CASE("a product that overflows fails by name, and leaves an earlier file", "[jobs]") {
  const std::string verify = GENERATE("full", "off");
  const Folder folder;
  check_refused(run(folder, {"spgemm", write_matrix(folder, "a.mtx", single(1e20)), "--precision", "f32", "--verify",
                             verify, "-o", folder.write("c.h5", "earlier")}),
                "overflows f32", 1);
  CHECK_THAT(run(folder, {"bench", "spgemm", folder / "a.mtx", "--precision", "f32", "--verify", verify}).err,
             has("overflows f32"));
  world().barrier();
  CHECK(folder.read("c.h5") == "earlier");
  CHECK(folder.names() == std::vector<std::string>{"a.mtx", "c.h5", "report.json"});
}

TEST_CASE("bad usage of spgemm", "[host]") {
  const Folder folder;
  const std::string a = write_matrix(folder, "a.mtx", {3, {0, 1, 2}, {0, 2}, {1, 1}});
  const std::string square = "gen:poisson5:3x1";
  const std::vector<std::pair<Command, std::string>> cases{
      {{"spgemm"}, "needs a matrix"},
      {{"spgemm", a}, "(2 x 3): 3 columns do not match 2 rows"},
      {{"spgemm", a, square, "--transpose"}, "the transpose of " + a + " (3 x 2)"},
      {{"spgemm", a, square, "--galerkin"}, "3 columns do not match 2 rows"},
      {{"spgemm", a, a, a}, "is a third"},
      {{"spgemm", square, "--galerkin"}, "needs both A and B"},
      {{"spgemm", square, "--memory", "lots"}, "a size such as 64M"},
      {{"spgemm", square, "--memory", "1K"},
       "and forming it more, but the cap on a rank's memory is 1,024; allow more"},
      {{"spgemm", square, "--count-only", "-o", folder / "c.h5"}, "excludes"},
      {{"spgemm", square, "--format", "csr"}, "--format"},
      {{"spgemm", square, "-o", folder / "c.txt"}, ".npz or .mtx"},
      {{"spgemm", square, a, "-o", a}, "would overwrite"},
      {{"spgemm", a, "--transpose", "--verify", "full", "--seed", "2"}, "no effect"},
      {{"spgemm", "gen:poisson7:9000x9000x9000"}, "of host memory"},
      {{"bench", "spgemm", square, a}, "do not match"},
      {{"bench", "spgemm", "--format", "csr"}, "no effect"},
      {{"bench", "spmv", "--deterministic"}, "no effect"},
  };
  for (const auto& [command, cause] : cases) check_refused(run(folder, command), cause);
}

TEST_CASE("the benchmark of squares", "[jobs]") {
  const Folder folder;
  const Outcome outcome = run(folder, {"bench", "spgemm", "gen:poisson5:40x40", "gen:rmat:7", "--repeat", "2"});
  CHECK(outcome.exit == 0);
  CHECK(outcome.report["verification"]["status"] == "passed");
  const Json& row = outcome.report["result"]["matrices"][0];
  const GlobalCsr<double> a = load("gen:poisson5:40x40");
  CHECK(row["products"] == products_in(a, a));
  CHECK(row["workspace_bytes"] > 0);
  CHECK(row["ratio"].is_number() == (context().backend == Backend::cuda));
  CHECK_THAT(outcome.out, has("GFLOP/s") && has("workspace") && has("ALG3"));
}

TEST_CASE("a long sum keeps its digits in f32", "[jobs]") {
  constexpr Index terms = 1'000'000;
  const Folder folder;
  GlobalCsr<double> column{1};
  for (Index k = 1; k <= terms; ++k) column.starts.push_back(k);
  column.columns.assign(terms, 0);
  column.values.assign(terms, 0.1);
  const std::string a = folder.write("a.csr", binary_csr<double>(column));
  const Outcome product = run(folder, {"spgemm", a, "--transpose", "--precision", "f32"});
  CHECK(product.exit == 0);
  check_close({product.report["result"]["frobenius"].get<double>()}, {1e4}, 2e-3);
  const Outcome sum = run(folder, {"spmv", a, "--transpose", "--precision", "f32", "--x", "ones", "--repeat", "1"});
  check_close({sum.report["result"]["norm"].get<double>()}, {1e5}, 1);
}

}  // namespace dspmv::test
