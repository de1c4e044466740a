#include <cmath>
#include <filesystem>

#include "io/output/atomic_file.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/file_makers.hpp"
#include "tests/support/hdf5_maker.hpp"

namespace dspmv::test {
namespace {

GlobalCsr<double> small_matrix() {
  return {3, {0, 2, 2, 3, 5}, {0, 2, 1, 0, 2}, {1, 2, 3, 4, 5}};
}

}  // namespace

TEST_CASE("every format gives back the matrix that was written", "[host]") {
  Random random(GENERATE(range(0, 12)));
  const GlobalCsr<double> a = arbitrary_matrix(random, 300);
  const Folder folder;
  CHECK(load(folder.write("text", matrix_market_text({a.rows(), a.cols}, shuffled(entries_of(a), random)))) == a);
  CHECK(load(folder.write("wide", binary_csr<double>(a))) == a);
  CHECK(load(folder.write("run 12:30 é", binary_csr<float>(a))) == a);
  CHECK(load(write_binsparse(folder / "root.h5", a)) == a);
  CHECK(load(write_binsparse(folder / "run 12:30.h5", a, "{}", "/a") + ":/a") == a);
}

TEST_CASE("files longer than any buffer", "[host]") {
  Random random(1);
  const GlobalCsr<double> a = whole_matrix({50'000, 900}, random, [&](Index /*row*/) { return random.below(3); });
  const Folder folder;
  CHECK(load(folder.write("a.csr", binary_csr<double>(a))) == a);
  const std::string text = as_text(a);
  CHECK(load(folder.write("a.mtx", text)) == a);
  CHECK_THAT(why_not(folder.write("b.mtx", text + "1 1 x\n")), has(fmt::format("line {}:", a.entries() + 3)));
}

TEST_CASE("rows that are stored unsorted, with repeats or with one value", "[host]") {
  const Folder folder;
  const GlobalCsr<double> jumbled{3, {0, 3}, {2, 0, 2}, {1, 2, 4}};
  CHECK(dense(load(folder.write("a.csr", binary_csr<double>(jumbled)))) == Dense{{2, 0, 5}});
  const GlobalCsr<double> iso{3, {0, 1, 3}, {1, 0, 2}, {7}};
  CHECK(dense(load(write_binsparse(folder / "a.h5", iso, R"({"data_types": {"values": "iso[float64]"}})"))) ==
        Dense{{0, 7, 0}, {7, 0, 7}});
}

TEST_CASE("bad entries in binary CSR and HDF5 are refused by position", "[host]") {
  const Folder folder;
  const auto check_both = [&](const GlobalCsr<double>& a, const std::string& binary_cause,
                              const std::string& hdf5_cause) {
    CHECK_THAT(why_not(folder.write("a.csr", binary_csr<double>(a))), has(binary_cause));
    CHECK_THAT(why_not(write_binsparse(folder / "a.h5", a)), has(hdf5_cause));
  };
  GlobalCsr<double> a = small_matrix();
  SECTION("a column out of range") {
    a.columns.back() = 3;
    check_both(a, "row 3 has an entry in column 3", "row 3 has an entry in column 3");
    a.columns.back() = -1;
    check_both(a, "column -1", "column -1");
  }
  SECTION("a value that is not finite") {
    a.values.back() = NAN;
    check_both(a, "row 3, column 2 (counted from 0) is nan", "is nan");
  }
  SECTION("row pointers that fall") {
    a.starts[2] = 1;
    check_both(a, "row 1 (counted from 0) has the length -1", "pointers_to_1: element 2 is 1");
  }
  SECTION("row pointers that leave entries out") {
    a.starts[0] = 1;
    check_both(a, "add up to 4, but the header gives 5", "element 0 is 1");
  }
}

TEST_CASE("files that are cut, absent or of another kind are refused", "[host]") {
  const Folder folder;
  const std::string binary = binary_csr<double>(small_matrix());
  CHECK_THAT(why_not(folder.write("cut", binary.substr(0, binary.size() - 1))), has("4 x 3 with 5 entries"));
  CHECK_THAT(why_not(folder.write("cut", binary.substr(0, 9))),
             has("too few for a header") && has("dspmv reads Matrix Market"));
  CHECK_THAT(why_not(folder.write("a.mat", "MATLAB 5.0 MAT-file" + binary)), has("-v7.3"));
  CHECK_THAT(why_not(folder.write("a.csr", binary) + ":/x"), has("not an HDF5 file"));
  CHECK_THAT(why_not(folder / "absent"), has("absent: No such file"));
  CHECK_THAT(why_not(folder / "."), has("not a regular file"));

  const std::string path = write_binsparse(folder / "a.h5", small_matrix(), "{}", "/a");
  CHECK(load(path) == small_matrix());
  CHECK_THAT(why_not(path + ":/b"), has("no such group"));
  const std::string whole = folder.read("a.h5");
  CHECK_THAT(why_not(folder.write("cut.h5", whole.substr(0, whole.size() - 30))), has("cut.h5: cannot be read"));
}

TEST_CASE("a failed write leaves the earlier file", "[host]") {
  const Folder folder;
  const std::string path = folder.write("y.mtx", "earlier");
  const auto fail_halfway = [&](const std::string& draft) {
    folder.write(std::filesystem::relative(draft, folder / "."), "half");
    throw SharedError(failure("no space"));
  };
  CHECK_THAT(refusal([&] { replace_file(world(), path, 0, fail_halfway); }, Status::failed),
             has("y.mtx was not written"));
  CHECK(folder.read("y.mtx") == "earlier");
  CHECK(folder.names() == std::vector<std::string>{"y.mtx"});
}

TEST_CASE("vectors", "[host]") {
  const Folder folder;
  const std::vector<double> x{1.5, -2, 0.25};
  CHECK(load_vector(folder.write("x", binary_vector<float>(x)), 3) == x);
  CHECK(load_vector(folder.write("x", binary_vector<double>(x)), 3) == x);
  CHECK(load_vector("index", 3) == std::vector<double>{0, 1, 2});
  CHECK(load_vector("ones", 3) == std::vector<double>{1, 1, 1});
  CHECK(load_vector("random", 3) == part_of(load_vector("random", 50), {0, 3}));

  const auto why = [&](const std::string& content) {
    return refusal([&] { load_vector<float>(folder.write("x", content), 3); });
  };
  CHECK_THAT(why(binary_vector<double>({1, 2})), has("has 2 values, but needs 3"));
  CHECK_THAT(why(binary_vector<double>({1, 2, 1e39})),
             has("element 2 (counted from 0) is 1e+39, which is too large for f32"));
  CHECK_THAT(why(binary_vector<double>({1, NAN, 1})), has("not finite"));
  CHECK_THAT(why(binary_vector<double>(x) + "?"), has("does not fit"));
  CHECK_THAT(why("%%MatrixMarket matrix array real general\n3 1\n1.0\n2.0\n"), has("promises 3 entries"));
  CHECK_THAT(why("%%MatrixMarket matrix array real general\n3 2\n1\n2\n3\n4\n5\n6\n"), has("one column"));
}

}  // namespace dspmv::test
