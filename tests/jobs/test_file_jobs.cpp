// convert and info as a user types them, and what files tell the other jobs.

#include <cmath>
#include <filesystem>

#include "io/sources/open.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/commands.hpp"
#include "tests/support/file_makers.hpp"
#include "tests/support/hdf5_maker.hpp"
#include "verify/digest.hpp"

namespace dspmv::test {
namespace {

Json info_of(const Folder& folder, Shape shape, const std::vector<Entry<double>>& entries) {
  return run(folder, {"info", folder.write("a.mtx", matrix_market_text(shape, entries))}).report["result"];
}

}  // namespace

TEST_CASE("convert keeps every bit through every format", "[host]") {
  Random random(GENERATE(range(0, 3)));
  GlobalCsr<double> a = arbitrary_matrix(random, 200);
  const std::vector<double> edges{-0.0, 0, 5e-324, std::numeric_limits<double>::max(), -1e-300};
  for (double& value : a.values) value = random.below(9) == 0 ? edges[random.below(5)] : random.normal();
  const Folder folder;
  std::string from = folder.write("start", binary_csr<double>(a));
  for (const char* to : {"a.mtx", "a.petsc", "a.h5", "a.csr"}) {
    CHECK(run(folder, {"convert", from, "-o", folder / to}).report["verification"]["status"] == "passed");
    from = folder / to;
  }
  CHECK(folder.read("a.csr").substr(4) == folder.read("start").substr(4));
  CHECK(run(folder, {"convert", from, "--transpose", "--verify", "sample", "-o", folder / "t.h5"}).exit == 0);
  CHECK(load(folder / "t.h5") == transposed(a));
}

TEST_CASE("convert rounds when it is asked to, and takes vectors there and back", "[jobs]") {
  const Folder folder;
  const std::string column = folder.write("x.txt", "0.1\n0\n-3\n");
  CHECK(run(folder, {"convert", column, "--precision", "f32", "-o", folder / "x.vec"}).exit == 0);
  CHECK(folder.read("x.vec").substr(4) == binary_vector<float>({0.1, 0, -3}).substr(4));
  CHECK(run(folder, {"convert", folder / "x.vec", "-o", folder / "x.mtx"}).exit == 0);
  CHECK(folder.read("x.mtx") ==
        "%%MatrixMarket matrix coordinate real general\n3 1 2\n1 1 0.10000000149011612\n3 1 -3\n");
}

TEST_CASE("convert and info refuse what cannot be written, before they read", "[host]") {
  const Folder folder;
  const std::string wide =
      folder.write("a.mtx", "%%MatrixMarket matrix coordinate real general\n2 5000000000 1\nbad line\n");
  const std::vector<std::pair<Command, std::string>> cases{
      {{"convert", wide}, "--output is required"},
      {{"convert", wide, "-o", folder / "a.txt"}, "a matrix is written to .csr"},
      {{"convert", wide, "-o", folder / "a.csr"}, "has room for 2,147,483,647 rows and columns"},
      {{"convert", wide, "-o", folder / "a.vec"}, "one column or one row"},
      {{"convert", wide, "-o", folder / "a.vec", "--transpose"}, "no effect"},
      {{"convert", wide, "-o", folder / "absent/a.h5"}, "cannot write in its folder"},
      {{"convert", wide + ":/x", "-o", wide}, "would overwrite"},
      {{"info", wide, "-o", folder / "a.png"}, ".svg"},
      {{"spmv", wide, "-o", folder / "y.csr"}, "a vector is written to .vec"},
      {{"info", "gen:poisson7:9000x9000x9000"}, "of host memory"},
  };
  for (const auto& [command, cause] : cases) check_refused(run(folder, command), cause);
}

TEST_CASE("the PCA of a genes-by-cells file needs its orientation", "[jobs]") {
  const Folder folder;
  const GlobalCsr<double> genes = load("gen:uniform:4x7,per_row=3");
  const std::string text = as_text(genes);
  const auto rows_of = [&](const std::string& path, const Command& more = {}) {
    const Outcome outcome = run(folder, with({"svds", path, "--center", "-k", "1"}, more));
    if (outcome.exit != 0) check_refused(outcome, "--transpose=false");
    return outcome.report["matrix"].value("rows", 0);
  };
  const std::string tenx = write_hdf5(folder / "10x.h5", [&](const Hdf5Maker& file) {
    file.scipy_arrays("/hg19", transposed(genes));
    file.indices("/hg19/shape", {4, 7});
    file.indices("/hg19/barcodes", {1});
  });
  CHECK(rows_of(tenx) == 0);
  CHECK(rows_of(tenx, {"--transpose"}) == 7);
  CHECK(rows_of(tenx, {"--transpose=false"}) == 4);
  CHECK(rows_of(tenx, {"--config", folder.write("a.toml", "transpose = false")}) == 4);
  CHECK(rows_of(write_hdf5(folder / "a.loom", [&](const Hdf5Maker& file) {
          file.dataset("/matrix", {1, 2, 3, 4}, {}, {2, 2});
          file.dataset("/row_attrs/Gene", {1, 2});
        })) == 0);
  const std::string marked = std::string(text).insert(text.find('\n'), "\n%metadata_json: {}");
  CHECK(rows_of(folder.write("a.gz", packed_up({{"", marked}}, "raw", "gzip"))) == 0);
  const Members bundle{{"d/barcodes.tsv", "A"}, {"d/genes.tsv", "g"}, {"d/matrix.mtx", text}};
  CHECK(rows_of(folder.write("a.tar", packed_up(bundle, "ustar"))) == 0);
  CHECK(rows_of(folder.write("s1_matrix.mtx", text)) == 4);

  for (const std::string name : {"copy.h5", "copy.mtx"}) {
    CHECK(run(folder, {"convert", tenx, "-o", folder / name}).exit == 0);
    CHECK(rows_of(folder / name) == 0);
    CHECK(run(folder, {"convert", tenx, "--transpose", "-o", folder / name}).exit == 0);
    CHECK(rows_of(folder / name) == 7);
  }
  const auto beside = [&](const std::string& matrix, const std::string& cells, const std::string& rows) {
    return rows_of(folder.write("b.tar", packed_up({{cells, "A"}, {rows, "g"}, {matrix, text}}, "ustar")));
  };
  CHECK(beside("GSM1.mtx", "GSM1_barcodes.tsv.gz", "GSM1_genes.tsv.gz") == 0);
  CHECK(beside("GSM1_counts.mtx", "GSM1_barcodes.tsv.gz", "GSM1_genes.tsv.gz") == 0);
  CHECK(beside("matrix_S1.mtx", "barcodes_S1.tsv.gz", "features_S1.tsv.gz") == 0);
  CHECK(beside("matrix.mtx", "barcodes.tsv", "peaks.bed") == 0);
  CHECK(beside("GSM10.mtx", "GSM1_barcodes.tsv", "GSM1_genes.tsv") == 4);
  for (const std::string sample : {"s1_", ""}) {
    folder.write(sample + "barcodes.tsv.gz", "A");
    folder.write(sample + "features.tsv.gz", "g");
    CHECK(rows_of(folder.write(sample + "matrix.mtx", text)) == 0);
  }
  CHECK(rows_of(folder / "copy.mtx") == 7);
  const Folder other;
  on_root(world(), [&] { std::filesystem::create_symlink(folder / "matrix.mtx", other / "link.mtx"); });
  CHECK(rows_of(other / "link.mtx") == 0);
}

TEST_CASE("an unconverged result says so, also as an input and after a conversion", "[jobs]") {
  const Folder folder;
  const std::string matrix = "gen:poisson5:20x20";
  const auto err_of = [&](const std::string& x) { return run(folder, {matrix, "--x", folder / x}).err; };
  for (const std::string name : {"x.mtx", "x.h5"}) {
    CHECK(run(folder, {"lsqr", matrix, "ones", "-o", folder / name}).exit == 0);
    CHECK(err_of(name).empty());
    CHECK(run(folder, {"lsqr", matrix, "ones", "--max-iterations", "2", "-o", folder / name}).exit == 4);
    CHECK_THAT(err_of(name), has("had not converged"));
    CHECK_THAT(run(folder, {"info", folder / name, "--gpus", "2"}).err, has("had not converged"));
    CHECK_THAT(run(folder, {"convert", folder / name, "-o", folder / "copy.mtx"}).err, has("had not converged"));
    CHECK_THAT(folder.read("copy.mtx"), has("general\n% dspmv: not converged\n400 1"));
  }
  CHECK(run(folder, {"eigs", matrix, "--method", "iterative", "--max-iterations", "8", "-o", folder / "v.mtx"}).exit ==
        4);
  CHECK_THAT(folder.read("v.mtx"), has("\n% dspmv: not converged\n"));
}

TEST_CASE("a digest tells one wrong bit, one moved entry and one that is missing", "[host]") {
  const Folder folder;
  const GlobalCsr<double> a{3, {0, 2, 3}, {0, 2, 1}, {1, 0, 3}};
  const RowSelection all({{0, 2}});
  const Digest expected =
      digest_of_source<double>(*open_matrix(Comm::self(), folder.write("a", binary_csr<double>(a)), 1), all);
  const auto passes = [&](const GlobalCsr<double>& b) {
    return compare_digests(digest_of(b, 0, all), expected).passed();
  };
  CHECK(passes(a));
  CHECK_FALSE(passes({3, a.starts, a.columns, {1, -0.0, 3}}));
  CHECK_FALSE(passes({3, a.starts, a.columns, {3, 0, 1}}));
  CHECK_FALSE(passes({3, {0, 1, 3}, a.columns, a.values}));
  CHECK_FALSE(passes({3, {0, 1, 2}, {0, 1}, {1, 3}}));
}

TEST_CASE("info describes a matrix", "[jobs]") {
  const Folder folder;
  const std::vector<Entry<double>> entries{{0, 0, 2}, {0, 1, -1}, {0, 2, 0}, {0, 3, 2}, {2, 1, 7}, {3, 1, -0.0}};
  const Outcome outcome = run(folder, {"info", folder.write("a.mtx", matrix_market_text({4, 4}, entries))});
  CHECK(outcome.report["verification"]["status"] == "passed");
  CHECK(outcome.report["result"] == Json::parse(R"({
      "symmetric": false, "skew_symmetric": false, "hermitian": false, "skew_hermitian": false,
      "pattern_symmetric": false,
      "bandwidth": 3, "lower_bandwidth": 2, "upper_bandwidth": 3,
      "values": {"distinct": 4, "distinct_is_exact": true, "min": -1, "max": 7, "stored_zeros": 2},
      "row_lengths": {"min": 0, "max": 4, "mean": 1.5, "histogram": [
          {"from": 0, "to": 0, "rows": 1}, {"from": 1, "to": 1, "rows": 2},
          {"from": 2, "to": 3, "rows": 0}, {"from": 4, "to": 7, "rows": 1}]}})"));
  CHECK_THAT(outcome.out, has("|########|\n           |        |\n           |  ##    |\n           |  ##    |\n"));
}

TEST_CASE("info tells the kinds of symmetry apart", "[host]") {
  const Folder folder;
  const auto kinds = [&](const std::vector<Entry<double>>& entries) {
    const Json result = info_of(folder, {9, 9}, entries);
    return std::vector<bool>{result["symmetric"], result["skew_symmetric"], result["pattern_symmetric"]};
  };
  CHECK(kinds({{0, 8, 2}, {8, 0, 2}, {4, 4, 1}}) == std::vector{true, false, true});
  CHECK(kinds({{0, 8, 2}, {8, 0, 2}, {4, 5, 0}}) == std::vector{true, false, false});
  CHECK(kinds({{0, 8, 2}, {8, 0, -2}}) == std::vector{false, true, true});
  CHECK(kinds({{0, 8, 2}, {8, 0, -2}, {4, 4, 1}}) == std::vector{false, false, true});
  CHECK(kinds({{0, 8, 2}, {8, 0, std::nextafter(2.0, 3)}}) == std::vector{false, false, true});
  CHECK(kinds({{0, 1, 1}, {1, 2, 1}, {2, 0, 1}}) == std::vector{false, false, false});
}

TEST_CASE("info on matrices of no size, and of more than 2^32 columns", "[host]") {
  const Folder folder;
  for (const Shape shape : {Shape{0, 0}, {0, 5}, {5, 0}}) CHECK(info_of(folder, shape, {})["values"]["min"].is_null());
  CHECK(info_of(folder, {2, 5'000'000'000}, {{1, 4'999'999'999, 1}})["bandwidth"] == 4'999'999'998);
}

TEST_CASE("distinct values are counted exactly up to a limit, and then closely", "[host]") {
  const Count distinct = GENERATE(65'536, 200'000);
  GlobalCsr<double> a{1};
  for (Count k = 0; k < 250'000; ++k) append_rows(a, {1, {0, 1}, {0}, {static_cast<double>(k % distinct)}}, {0, 1});
  const Folder folder;
  const Json values = run(folder, {"info", folder.write("a", binary_csr<float>(a))}).report["result"]["values"];
  CHECK(values["distinct_is_exact"] == (distinct == 65'536));
  CHECK(std::abs(values["distinct"].get<Count>() - distinct) <= (distinct == 65'536 ? 0 : distinct / 50));
}

TEST_CASE("the picture shows the entries, and a name stays text in it", "[host]") {
  const Folder folder;
  const std::string path =
      folder.write("<a b=\"c\">&\n\xff.mtx", matrix_market_text({2, 3}, {{0, 1, 1}, {0, 2, 1}, {1, 0, 1}}));
  CHECK(run(folder, {"info", path, "-o", folder / "spy.svg"}).exit == 0);
  CHECK_THAT(folder.read("spy.svg"),
             has("&#60;a b=\"c\"&#62;&#38;\\x0a\xef\xbf\xbd.mtx</text>") && has(R"(d="M1 0h2v1h-2zM0 1h1v1h-1z")"));
}

}  // namespace dspmv::test
