// The checks that are left where rank 0 has no room for whole vectors.

#include "dist/matrix/transforms.hpp"
#include "io/sources/open.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/commands.hpp"
#include "tests/support/file_makers.hpp"
#include "verify/sampled_rows.hpp"

namespace dspmv::test {

TEST_CASE("a selection can be listed, rebuilt and cut", "[serial]") {
  const std::vector<Index> rows{0, 1, 2, 7, 5'000'000'000, 5'000'000'001};
  const RowSelection selection = RowSelection::of(rows);
  CHECK(selection.ranges().size() == 3);
  CHECK(selection.rows() == rows);
  CHECK(selection.part({2, 5}).rows() == part_of(rows, {2, 5}));
  CHECK(selection.part({6, 9}).size() == 0);
}

TEST_CASE("a source without row access is scanned in windows of its rows", "[serial]") {
  const Folder folder;
  Random random(1);
  const GlobalCsr<double> a = whole_matrix({150'000, 50}, random, [](Index row) { return row % 1000 == 535 ? 2 : 0; });
  const auto source = open_matrix(Comm::self(), folder.write("a.mtx", as_text(a)), 1);
  GlobalCsr<double> scanned{a.cols};
  const auto keep = [&](Count first, const GlobalCsr<double>& rows) {
    CHECK(first == scanned.rows());
    append_rows(scanned, rows, {0, rows.rows()});
  };
  scan_rows<double>(*source, RowSelection({{0, a.rows()}}), keep, 100);
  CHECK((scanned == a));
  CHECK(columns_used(*source, RowSelection({{500, 600}})).rows() == part_of(a.columns, a.entries_of({500, 600})));
}

TEST_CASE("sampled rows are those of the changed matrix, and show one wrong element", "[serial]") {
  const Transforms transforms{GENERATE(Symmetrization::none, Symmetrization::average, Symmetrization::mirror_lower),
                              GENERATE(Laplacian::none, Laplacian::plain, Laplacian::normalized)};
  const std::string name = transforms.symmetrization == Symmetrization::none ? "gen:rmat:6,ones" : "gen:uniform:64x64";
  DistributedRows<double> changed =
      symmetrized(world(), spread(load(name)), transforms.symmetrization, Balance::entries);
  if (transforms.laplacian != Laplacian::none) changed = laplacian_of(world(), changed, transforms.laplacian, name);
  Random random(1);
  const std::vector<double> x = whole_vector<double>(64, random);
  const std::vector<double> y = product(changed.local, x, 0.25);

  const RowSelection rows({{3, 9}, {60, 64}});
  const SampledRows<double> sample(*open_matrix(Comm::self(), name, 1), {.transforms = transforms, .exponent = 2},
                                   rows);
  ResidualClaim<double> claim{.shift = 1};
  for (const Index column : sample.columns().rows()) claim.x.push_back(x[column]);
  for (const Index row : rows.rows()) claim.target.push_back(y[row] - 1);
  const auto passes = [&] {
    Verdict verdict;
    sample.judge(claim, "it", verdict);
    return verdict.passed();
  };
  CHECK(passes());
  claim.target[7] += 1e-10;
  CHECK_FALSE(passes());
  claim.residual = 1.1e-10;
  CHECK(passes());
}

TEST_CASE("every check samples before it would run out of memory", "[host]") {
  const Folder folder;
  const std::string x = folder / "x.mtx";
  CHECK(run(folder, {"convert", "gen:uniform:9000x2,per_row=2", "-o", x}).exit == 0);
  const std::string square = "gen:band:9000,mean=6,width=50";
  const std::vector<Command> commands{
      {"spmv", square, "--x", x, "--y", x, "--beta", "2", "--partition", "graph"},
      {"spmv", "gen:uniform:50000x700", "--transpose", "--x", "index"},
      {"bench", "spmv", square, "--vectors", "2", "--repeat", "1"},
      {"spgemm", square},
      {"spgemm", square, "--count-only", "--partition", "graph"},
      {"eigs", square, "-k", "3", "--symmetrize", "--laplacian", "normalized", "--tol", "1e-3"},
      {"svds", square, "-k", "3", "--center", "--precision", "f32"},
      {"lsqr", square, "random", "--iterations", "5"},
      {"norm", square, "--two"}};
  for (const Command& command : commands) {
    CAPTURE(command);
    const Outcome outcome = run(folder, with(command, {"--verify-memory", "50K"}));
    CHECK(outcome.exit == 0);
    CHECK(outcome.report["verification"]["status"] == "passed");
    CHECK(outcome.report["verification"]["method"] == "sample");
    CHECK_THAT(outcome.err, has("less is checked"));
  }
}

}  // namespace dspmv::test
