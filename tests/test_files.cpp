#include <cmath>
#include <filesystem>

#include "io/hdf5.hpp"
#include "io/output.hpp"
#include "io/vector_input.hpp"
#include "tests/catch.hpp"
#include "tests/file_makers.hpp"

namespace dspmv::test {
namespace {

GlobalCsr small_matrix() {
  return {3, {0, 2, 2, 3, 5}, {0, 2, 1, 0, 2}, {1, 2, 3, 4, 5}};
}

std::string why_not(const std::string& name) {
  return refusal([&] { load(name); });
}

Layout even_layout(Count size) {
  return {world(), Partition::even(size, world().size())};
}

template <Scalar T = double>
std::vector<T> load_vector(const std::string& name, Count size) {
  return world().concatenate(VectorInput<T>(world(), name, size, "for the test", 1).local_part(even_layout(size)));
}

}  // namespace

TEST_CASE("every format gives back the matrix that was written", "[host]") {
  Random random(GENERATE(range(0, 12)));
  const GlobalCsr a = arbitrary_matrix(random, 300);
  std::vector<Entry> shuffled = entries_of(a);
  for (Count i = 1; i < a.entries(); ++i) std::swap(shuffled[i], shuffled[random.below(i + 1)]);
  const Folder folder;
  CHECK(load(folder.write("text", matrix_market_text({a.rows(), a.cols}, shuffled))) == a);
  CHECK(load(folder.write("wide", binary_csr<double>(a))) == a);
  CHECK(load(folder.write("run 12:30 é", binary_csr<float>(a))) == a);
  CHECK(load(write_binsparse(folder / "root.h5", a)) == a);
  CHECK(load(write_binsparse(folder / "run 12:30.h5", a, "{}", "/a") + ":/a") == a);
}

TEST_CASE("files longer than any buffer", "[host]") {
  Random random(1);
  const GlobalCsr a = whole_matrix({50'000, 900}, random, [&](Index /*row*/) { return random.below(3); });
  const Folder folder;
  CHECK(load(folder.write("a.csr", binary_csr<double>(a))) == a);
  const std::string text = matrix_market_text({a.rows(), a.cols}, entries_of(a));
  CHECK(load(folder.write("a.mtx", text)) == a);
  CHECK_THAT(why_not(folder.write("b.mtx", text + "1 1 x\n")), has(fmt::format("line {}:", a.entries() + 3)));
}

TEST_CASE("rows that are stored unsorted, with repeats or with one value", "[host]") {
  const Folder folder;
  const GlobalCsr jumbled{3, {0, 3}, {2, 0, 2}, {1, 2, 4}};
  CHECK(dense(load(folder.write("a.csr", binary_csr<double>(jumbled)))) == Dense{{2, 0, 5}});
  const GlobalCsr iso{3, {0, 1, 3}, {1, 0, 2}, {7}};
  CHECK(dense(load(write_binsparse(folder / "a.h5", iso, R"({"data_types": {"values": "iso[float64]"}})"))) ==
        Dense{{0, 7, 0}, {7, 0, 7}});
}

TEST_CASE("Matrix Market as people save it", "[host]") {
  const auto [text, expected] = GENERATE(table<std::string, Dense>({
      {"%%MatrixMarket matrix coordinate real symmetric\n2 2 2\n1 1 3\n2 1 4\n", {{3, 4}, {4, 0}}},
      {"%%MatrixMarket matrix coordinate integer skew-symmetric\n2 2 1\n2 1 4\n", {{0, -4}, {4, 0}}},
      {"%%MatrixMarket matrix coordinate pattern symmetric\n2 2 2\n1 2\n2 2", {{0, 1}, {1, 1}}},
      {"%%MatrixMarket matrix coordinate integer general\n1 1 2\n1 1 2000000000\n1 1 2000000000\n", {{4e9}}},
      {"\xef\xbb\xbf %matrixmarket MATRIX Coordinate Double General \r\n% é\r\n\r\n 1\t2  2\r\n1 2 +1D1\r\n%\r\n1 1 "
       ".5\r\n\r\n",
       {{0.5, 10}}},
  }));
  const Folder folder;
  CHECK(dense(load(folder.write("a.mtx", text))) == expected);
}

TEST_CASE("bad Matrix Market is refused with the line and the cause", "[host]") {
  const std::string general = "%%MatrixMarket matrix coordinate real general\n";
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "empty"},
      {"<html>\n", "line 1: expected a banner"},
      {"%%MatrixMarket matrix coordinate complex general\n1 1 1\n1 1 1 1\n", "line 1: the values are complex"},
      {"%%MatrixMarket matrix coordinate real\n1 1 0\n", "line 1: the banner has nothing"},
      {"%%MatrixMarket matrix coordinate real general\r1 1 1\r1 1 1\r", "LF or CRLF"},
      {"%%MatrixMarket matrix coordinate real symmetric\n2 3 0\n", "line 2: a matrix of 2 x 3"},
      {"%%MatrixMarket matrix coordinate real symmetric\n2 2 2\n1 2 5\n2 1 5\n", "change the banner to 'general'"},
      {"%%MatrixMarket matrix array real general\n1 1\n1\n", "'coordinate' form"},
      {general + "% no sizes\n", "before its size line"},
      {general + "2 -2 1\n1 1 1\n", "line 2: expected the sizes"},
      {general + "9 9 900000000000\n1 1 1\n", "900000000000 entries are promised"},
      {general + "2 2 3\n1 1 1.000\n2 2 2.000\n", "promises 3 entries, but the file has 2"},
      {general + "2 2 1\n1 1 1\n2 2 2\n", "promises 1 entries, but the file has 2"},
      {general + "2 2 2\n1 1 1\n0 1 2\n", "line 4: row 0 is not between 1 and 2; Matrix Market counts from 1"},
      {general + "2 2 2\n1 1 1\n2 3 2\n", "line 4: column 3"},
      {general + "2 2 2\n1 1 1,5\n2 2 x\n",
       "line 3: expected 'ROW COLUMN VALUE', but found '1 1 1,5'; use a decimal point"},
      {general + "2 2 2\n1 1 1\n2 2\n", "line 4: expected"},
      {general + "2 2 2\n1 1 1\n2 2 1 0\n", "line 4: expected"},
      {general + "2 2 2\n1 1 1\n2 2 nan\n", "line 4: the value 'nan' is not finite"},
      {general + "1 1 1\n1 1 1e999\n", "line 3: the value '1e999' is not finite"},
      {general + "1 1 1\n" + std::string(3'000'000, '1'), "line 3: the line is longer than 1 MiB"},
  };
  const Folder folder;
  for (const auto& [text, cause] : cases) CHECK_THAT(why_not(folder.write("a.mtx", text)), has("a.mtx") && has(cause));
}

TEST_CASE("bad entries in binary CSR and HDF5 are refused by position", "[host]") {
  const Folder folder;
  const auto check_both = [&](const GlobalCsr& a, const std::string& binary_cause, const std::string& hdf5_cause) {
    CHECK_THAT(why_not(folder.write("a.csr", binary_csr<double>(a))), has(binary_cause));
    CHECK_THAT(why_not(write_binsparse(folder / "a.h5", a)), has(hdf5_cause));
  };
  GlobalCsr a = small_matrix();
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
  CHECK_THAT(why_not(folder.write("cut", binary.substr(0, 9))), has("too few for a header"));
  CHECK_THAT(why_not(folder.write("a.csr", binary) + ":/x"), has("not an HDF5 file"));
  CHECK_THAT(why_not(folder / "absent"), has("absent: No such file"));
  CHECK_THAT(why_not(folder / "."), has("not a regular file"));

  const std::string path = write_binsparse(folder / "a.h5", small_matrix(), "{}", "/a");
  CHECK_THAT(why_not(path), has("no 'binsparse' attribute"));
  CHECK_THAT(why_not(path + ":/b"), has("no such group"));
  const std::string whole = folder.read("a.h5");
  CHECK_THAT(why_not(folder.write("cut.h5", whole.substr(0, whole.size() - 30))), has("cut.h5: cannot be read"));
}

TEST_CASE("a Binsparse descriptor that would change the meaning is refused", "[host]") {
  const auto [changes, cause] = GENERATE(table<std::string, std::string>({
      {R"({"format": "CSC"})", "format is '\"CSC\"'"},
      {R"({"structure": "symmetric_lower"})", "symmetric_lower"},
      {R"({"fill": true})", "fill"},
      {R"({"version": "1.0"})", "version"},
      {R"({"data_types": {"values": "complex[float64]"}})", "complex"},
      {R"({"shape": [-4, 3]})", "'-4' for a size"},
      {R"({"shape": null})", "damaged"},
      {R"({"number_of_stored_values": 900000000000})", "indices_1: has 5 elements"},
  }));
  const Folder folder;
  CHECK_THAT(why_not(write_binsparse(folder / "a.h5", small_matrix(), changes)), has(cause));
}

TEMPLATE_TEST_CASE("a written vector reads back with every bit", "[host]", float, double) {
  const std::string name = GENERATE("y.h5", "y.mtx");
  using Limits = std::numeric_limits<TestType>;
  const std::vector<TestType> all{Limits::max(), Limits::denorm_min(), TestType{-1} / 3, 0, Limits::epsilon()};
  const Count size = GENERATE(0, 1, 5);
  const Folder folder;
  folder.write(name, "earlier");
  write_vector(folder / name, "y", even_layout(size), part_of(all, even_layout(size).owned()), "{}");
  CHECK(load_vector<TestType>(folder / name, size) == part_of(all, {0, size}));
  CHECK(load_vector(folder / name, size) == std::vector<double>(all.begin(), all.begin() + size));
  CHECK(folder.names() == std::vector{name});
  if (name == "y.h5") CHECK(hdf5::File(world(), folder / name).text_attribute("/", "dspmv") == "{}");
}

TEST_CASE("a failed write leaves the earlier file", "[host]") {
  const Folder folder;
  const std::string path = folder.write("y.mtx", "earlier");
  const auto fail_halfway = [&](const std::string& draft) {
    folder.write(std::filesystem::path(draft).filename(), "half");
    throw SharedError(failure("no space"));
  };
  CHECK_THAT(refusal([&] { replace_file(world(), path, fail_halfway); }, Status::failed), has("y.mtx was not written"));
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
  CHECK_THAT(why("%%MatrixMarket matrix array real general\n3 1\n1\n2\n"), has("promises 3 entries"));
  CHECK_THAT(why("%%MatrixMarket matrix array real general\n3 2\n1\n2\n3\n4\n5\n6\n"), has("one column"));
}

}  // namespace dspmv::test
