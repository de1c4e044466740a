// PETSc's files, and NumPy's and SciPy's.

#include "io/output/output.hpp"
#include "io/packed/binary.hpp"
#include "io/packed/petsc.hpp"
#include "io/sources/load.hpp"
#include "io/sources/open.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/file_makers.hpp"

namespace dspmv::test {
namespace {

constexpr std::endian big = std::endian::big;

template <typename Word, typename Stored>
std::string petsc_matrix(const GlobalCsr<double>& a) {
  return bytes_of<Word>(std::vector<Index>{1211216, a.rows(), a.cols, a.entries()}, big) +
         bytes_of<Word>(lengths_of(a.starts), big) + bytes_of<Word>(a.columns, big) + bytes_of<Stored>(a.values, big);
}

template <typename Word, typename Stored>
std::string petsc_vector(const std::vector<double>& x) {
  return bytes_of<Word>(std::vector<Index>{1211214, std::ssize(x)}, big) + bytes_of<Stored>(x, big);
}

/// Its 4 entries are 2 more than its rows, so with a vector after it, it has the size of one with wider scalars.
GlobalCsr<double> full_matrix() {
  return {2, {0, 2, 4}, {0, 1, 0, 1}, {1, 2, 3, 4}};
}

template <typename Stored, typename Number>
std::string npy_of(std::string_view type, const std::vector<Number>& numbers) {
  return npy(type, fmt::format("{},", numbers.size()),
             bytes_of<Stored>(numbers, type[0] == '>' ? big : std::endian::little));
}

Members scipy_members(const std::string& format, const GlobalCsr<double>& a) {
  const GlobalCsr<double> lines = format == "csc" ? transposed(a) : a;
  std::vector<Index> rows;
  for (const Entry<double>& entry : entries_of(a)) rows.push_back(entry.row);
  return {
      {format == "coo" ? "col.npy" : "indices.npy", npy_of<std::int32_t>("<i4", lines.columns)},
      {format == "coo" ? "row.npy" : "indptr.npy", npy_of<std::int64_t>(">i8", format == "coo" ? rows : lines.starts)},
      {"format.npy", npy("|S3", "", format)},
      {"shape.npy", npy_of<std::uint16_t>("<u2", std::vector{a.rows(), a.cols})},
      {"data.npy", npy_of<float>("<f4", lines.values)}};
}

}  // namespace

TEST_CASE("PETSc, with integers and scalars of either width", "[host]") {
  Random random(GENERATE(range(0, 6)));
  const GlobalCsr<double> a = arbitrary_matrix(random, 200);
  const Folder folder;
  for (const auto make : {petsc_matrix<std::int32_t, float>, petsc_matrix<std::int32_t, double>,
                          petsc_matrix<std::int64_t, float>, petsc_matrix<std::int64_t, double>}) {
    CHECK(load_both_ways(folder.write("a", make(a))) == a);
  }
}

TEST_CASE("PETSc objects that follow one another", "[host]") {
  const Folder folder;
  const std::vector<double> b{5, 6};
  const std::string narrow = petsc_matrix<std::int32_t, float>(full_matrix()) + petsc_vector<std::int32_t, float>(b);
  CHECK(narrow.size() == petsc_matrix<std::int32_t, double>(full_matrix()).size());
  CHECK(load(folder.write("a", narrow)) == full_matrix());

  const std::string path = folder.write("a", petsc_vector<std::int32_t, double>({7}) + narrow);
  CHECK(load(path) == full_matrix());
  CHECK(load_vector(path, 1) == std::vector<double>{7});
  CHECK(load_vector(path + ":/3", 2) == b);
  CHECK_THAT(why_not(path + ":/4"), has("a:/1 to :/3"));

  const std::string index_set = bytes_of<std::int32_t>(std::vector{1211218, 2, 0, 1}, big);
  const std::string mesh = bytes_of<std::int32_t>(std::vector{1211221, 0}, big);
  CHECK(load(folder.write("a", index_set + petsc_matrix<std::int32_t, double>(full_matrix()) + mesh)) == full_matrix());

  const std::string dense_header = bytes_of<std::int32_t>(std::vector{1211216, 2, 2, -1}, big);
  CHECK(load(folder.write("a", dense_header + bytes_of<double>(full_matrix().values, big))) == full_matrix());
}

TEST_CASE("bad PETSc files are refused", "[host]") {
  const Folder folder;
  const std::string whole = petsc_matrix<std::int32_t, double>(full_matrix());
  for (const std::size_t size : {6, 20, 30, 70}) {
    CHECK_THAT(why_not(folder.write("a", whole.substr(0, size))), has("cut short"));
  }
  const auto words = [&](const std::vector<Index>& numbers) {
    return folder.write("a", bytes_of<Index>(numbers, big));
  };
  CHECK_THAT(why_not(words({1211216, 900'000'000'000, 1, 1})), has("no room for 900000000000"));
  CHECK_THAT(why_not(words({1211216, -3, 1, 1})), has("no matrix can be -3 x 1"));
  CHECK_THAT(why_not(words({1211216, 2, 1, 0, INT64_MAX, INT64_MAX})), has("the row lengths add up to"));
  CHECK_THAT(why_not(words({1211218, 0})), has("no Mat or Vec"));
}

TEST_CASE("what is written has the bytes that the formats call for", "[host]") {
  Random random(3);
  const GlobalCsr<double> a = whole_matrix({50, 40}, random, [](Index row) { return row % 7; });
  const DistributedRows<double> rows = spread(a);
  const Folder folder;
  for (const char* name : {"a.csr", "a.petsc"}) {
    MatrixOutput<float> output(world(), folder / name, a.cols, rows.local.starts, {});
    output.append(rows.local);
    output.finish();
  }
  CHECK(folder.read("a.csr").substr(4) == binary_csr<float>(a).substr(4));
  CHECK(folder.read("a.petsc") == petsc_matrix<std::int32_t, float>(a));

  constexpr Count many = 5'000'000'000;
  CHECK(petsc::matrix_header({2, 2}, many).word.bytes == 8);
  CHECK(
      bytes_of<std::int32_t>(binary::matrix_header({2, 2}, many).words).ends_with(bytes_of<Count>(std::vector{many})));
}

TEST_CASE("the id tells a binary vector from a matrix of the same size", "[host]") {
  const Folder folder;
  const auto with_id = [&](int id, const std::string& bytes) {
    return folder.write("a", bytes_of<std::int32_t>(std::vector{id}) + bytes.substr(4));
  };
  const std::string column = binary_csr<double>({1, {0, 0, 0, 1, 1, 1, 1}, {0}, {3}});
  CHECK(column.size() == binary_vector<double>(std::vector(6, 0.0)).size());
  CHECK(load_vector(with_id(1211216, column), 6) == std::vector<double>{0, 0, 3, 0, 0, 0});
  CHECK(dense(load(with_id(1211214, binary_vector<double>({0, 1, 2})))) == Dense{{0}, {1}, {2}});
  CHECK_THAT(why_not(with_id(1211214, binary_vector<double>({0, 1, 2}).substr(0, 16))),
             has("As a binary vector it would have 3 values"));
}

TEST_CASE("SciPy's arrays that state no format are read only where their shape tells it", "[host]") {
  const Folder folder;
  const auto write = [&](const GlobalCsr<double>& a, const std::string& format = "csc") {
    Members members = scipy_members(format, a);
    std::erase_if(members, [](const auto& member) { return member.first == "format.npy"; });
    return folder.write("a.npz", stored_zip(members));
  };
  const GlobalCsr<double> wide{3, {0, 1, 2}, {2, 0}, {1, 2}};
  CHECK(load(write(wide)) == wide);
  CHECK(load(write(full_matrix(), "coo")) == full_matrix());
  CHECK_THAT(why_not(write(full_matrix())), has("by rows or by columns"));
}

TEST_CASE("an array that SciPy's coordinates lack is named", "[host]") {
  const std::string missing = GENERATE("data.npy", "shape.npy");
  Members members = scipy_members("coo", full_matrix());
  std::erase_if(members, [&](const auto& member) { return member.first == "format.npy" || member.first == missing; });
  const Folder folder;
  CHECK_THAT(why_not(folder.write("a.npz", stored_zip(members))), has("has no " + missing));
}

TEST_CASE("a compressed dense array is judged by all its values", "[host]") {
  std::string flags(2'000'000, '\0');
  flags.replace(70'000, 500, 500, '\1');
  const Folder folder;
  const std::string path = folder.write("a.npz", packed_up({{"a.npy", npy("|b1", "2000, 1000", flags)}}, "zip"));
  CHECK(expected_entries(world(), *open_matrix(world(), path, 1)) == 500);
}

TEST_CASE("SciPy's files, stored and compressed", "[host]") {
  Random random(GENERATE(range(0, 4)));
  const GlobalCsr<double> a = arbitrary_matrix(random, 400);
  const Folder folder;
  for (const char* format : {"csr", "csc", "coo"}) {
    CHECK(load_both_ways(folder.write("a.npz", stored_zip(scipy_members(format, a)))) == a);
    CHECK(load_both_ways(folder.write("a.npz", packed_up(scipy_members(format, a), "zip"))) == a);
  }
}

TEST_CASE("bad SciPy files are refused", "[host]") {
  const Folder folder;
  const auto with_data = [&](const std::string& data) {
    Members members = scipy_members("csr", full_matrix());
    members.back().second = data;
    return why_not(folder.write("a.npz", packed_up(members, "zip")));
  };
  CHECK_THAT(with_data(npy("<c9", "4,", std::string(36, '\0'))), has("its type '<c9'"));
  CHECK_THAT(with_data(npy("|O", "4,", "")), has("its type '|O'"));
  CHECK_THAT(with_data(npy("<f8", "4,", std::string(31, '\0'))), has("cut short"));
  CHECK_THAT(with_data(npy("<f8", "4,", std::string(33, '\0'))), has("goes on after"));
  Members rounded = scipy_members("csr", full_matrix());
  rounded.front().second = npy_of<float>("<f4", std::vector<Index>{0, 1, 0, 16'777'217});
  CHECK_THAT(why_not(folder.write("a.npz", stored_zip(rounded))), has("indices.npy: element 3") && has("rounded"));
  CHECK_THAT(with_data("\x93NUMPY"), has("header is damaged"));
  CHECK_THAT(why_not(folder.write("a.npz", stored_zip(scipy_members("bsr", full_matrix())))), has("tocsr()"));

  std::string stored = stored_zip(scipy_members("csr", full_matrix()));
  const std::size_t directory = stored.find("PK\1\2");
  CHECK_THAT(why_not(folder.write("a.npz", stored.substr(0, directory - 8))), has("cut short"));
  stored[directory - 3] ^= 1;
  const std::string flipped = folder.write("a.npz", stored);
  if (world().size() == 1) CHECK_THAT(why_not(flipped), has("CRC"));
}

TEST_CASE("a file is never taken for a ZIP file that lies within it", "[host]") {
  const Folder folder;
  const std::string inner = stored_zip(scipy_members("csr", full_matrix()));
  const Members members{{"a.mtx", "%%MatrixMarket matrix array real general\n1 1\n5\n"}, {"b.npz", inner}};
  const std::string zip = stored_zip(members);
  CHECK(load(folder.write("whole.zip", zip)).values == std::vector{5.0});
  CHECK_THAT(why_not(folder.write("cut.zip", zip.substr(0, zip.size() - 10))), has("cut short"));

  std::string tar = packed_up(members, "ustar");
  tar[1] ^= 1;
  CHECK_FALSE(why_not(folder.write("flipped.tar", tar)).empty());

  const std::string bytes = npy("|u1", fmt::format("1, {}", inner.size()), inner);
  CHECK(load(folder.write("bytes.npy", bytes)).cols == std::ssize(inner));
}

TEST_CASE("NumPy's dense arrays", "[host]") {
  const Folder folder;
  const std::string six = bytes_of<std::int8_t>(std::vector{1, 2, 3, 4, 0, -6});
  CHECK(dense(load(folder.write("a", npy("|i1", "2, 3", six)))) == Dense{{1, 2, 3}, {4, 0, -6}});
  CHECK(dense(load(folder.write("a", npy("|i1", "2, 3", six, true)))) == Dense{{1, 3, 0}, {2, 4, -6}});
  const std::string both = packed_up({{"x.npy", npy("|u1", "6,", six)}, {"y.npy", npy("|b1", "1, 2, 3", six)}}, "zip");
  CHECK(load_vector(folder.write("a", both) + ":/x", 6) == std::vector<double>{1, 2, 3, 4, 0, 250});
  CHECK_THAT(why_not(folder / "a:/y"), has("has 3 dimensions"));
}

}  // namespace dspmv::test
