// Matrix Market, columns of text, and the archives that they come in.

#include <bit>
#include <charconv>

#include "io/text/quick_scan.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/file_makers.hpp"

namespace dspmv::test {
namespace {

constexpr const char* one_by_one = "%%MatrixMarket matrix array real general\n1 1\n";

std::string random_digits(Random& random, Count most) {
  std::string digits(random.below(most + 1), '0');
  for (char& digit : digits) digit = static_cast<char>('0' + random.below(10));
  return digits;
}

/// Empty unless the line is one value.
std::optional<double> quick_value(const std::string& word) {
  const std::string padded = word + "\n" + std::string(LineReader::padding, '7');
  QuickScan scan(std::string_view(padded).substr(0, word.size() + 1));
  double value = 0;
  return scan.value(value) && scan.end_of_line() ? std::optional(value) : std::nullopt;
}

bool agrees_with_from_chars(const std::string& word) {
  double expected = 0;
  const auto [end, status] = std::from_chars(word.data(), word.data() + word.size(), expected);
  const std::optional<double> found = quick_value(word);
  if (status != std::errc{} || end != word.data() + word.size()) return !found;
  return found && std::bit_cast<std::uint64_t>(*found) == std::bit_cast<std::uint64_t>(expected);
}

/// Column by column, from the diagonal on unless it is general.
std::string array_text(const Dense& a, std::string_view symmetry) {
  std::string text = fmt::format("%%MatrixMarket matrix array real {}\n{} {}\n", symmetry, a.size(), a[0].size());
  for (std::size_t col = 0; col < a[0].size(); ++col) {
    const std::size_t top = symmetry == "general" ? 0 : col + (symmetry == "symmetric" ? 0 : 1);
    for (std::size_t row = top; row < a.size(); ++row) text += fmt::format("{}\n", a[row][col]);
    text += col % 3 == 0 ? "\n% 12\n" : "";
  }
  return text;
}

}  // namespace

TEST_CASE("the fast path gives the bits that from_chars gives", "[serial]") {
  Random random(1);
  std::vector<std::string> words{"-0", "0.0", ".", "-", "1e", "1e+", "e5", "9007199254740993", "1e-27", "1e0001"};
  for (int i = 0; i < 200'000; ++i) {
    const std::string exponent = random.below(2) == 0 ? "" : fmt::format("e{:+}", random.below(60) - 35);
    words.push_back(fmt::format("{}{}.{}{}", i % 2 == 0 ? "" : "-", random_digits(random, i % 12),
                                random_digits(random, 20), exponent));
    words.push_back(fmt::format("{}", random.normal()));
    // Halfway between two doubles, and just beside that.
    words.push_back(fmt::format("{}.{}", (Index{1} << 52U) + random.below(Index{1} << 50U), 499 + random.below(3)));
  }
  std::erase_if(words, agrees_with_from_chars);
  CAPTURE(words);
  CHECK(words.empty());
}

TEST_CASE("indices of every length", "[host]") {
  const Index cols = Index{1} << 62U;
  std::vector<Entry<double>> entries;
  for (Index col = 1; col < cols / 10; col *= 10) entries.insert(entries.end(), {{0, col - 1, 1}, {0, 9 * col, 2}});
  const Folder folder;
  const std::string text = matrix_market_text({1, cols}, entries);
  CHECK(load(folder.write("a.mtx", text)) == assemble<double>(entries, {0, 1}, cols, Repeats::sum));
  CHECK_THAT(why_not(folder.write("a.mtx", text + "1 18446744073709551617 1\n")), has("expected 'ROW COLUMN VALUE'"));
}

TEST_CASE("Matrix Market as people save it", "[host]") {
  const auto [text, expected] = GENERATE(table<std::string, Dense>({
      {"%%MatrixMarket matrix coordinate real symmetric\n2 2 2\n1 1 3\n2 1 4\n", {{3, 4}, {4, 0}}},
      {"%%MatrixMarket matrix coordinate integer skew-symmetric\n2 2 1\n2 1 4\n", {{0, -4}, {4, 0}}},
      {"\n\n%%MatrixMarket matrix coordinate real hermitian\n2 2 2\n2 2 1\n2 1 +4\n", {{0, 4}, {4, 1}}},
      {"%%MatrixMarket matrix coordinate real general\n1 2 2\n1 1 3 % a note\n1.000e+00 2.0 4\n", {{3, 4}}},
      {"%%MatrixMarket matrix coordinate real general\n1 10 1\n1e0 1.0e+01 3\n", {{0, 0, 0, 0, 0, 0, 0, 0, 0, 3}}},
      {"%%MatrixMarket matrix coordinate float general\n1 1 1\n1 1 0.5\n", {{0.5}}},
      {"# a bare column\n3 % a note\n0\n", {{3}, {0}}},
      {"%%MatrixMarket matrix coordinate pattern symmetric\n2 2 2\n1 2\n2 2", {{0, 1}, {1, 1}}},
      {"%%MatrixMarket matrix coordinate integer general\n1 1 2\n1 1 2000000000\n1 1 2000000000\n", {{4e9}}},
      {"\xef\xbb\xbf %matrixmarket MATRIX Coordinate Double General \r\n% é\r\n\r\n 1\t2  2\r\n1 2 +1D1\r\n%\r\n1 1 "
       ".5\r\n\r\n",
       {{0.5, 10}}},
  }));
  const Folder folder;
  CHECK(dense(load(folder.write("a.mtx", text))) == expected);
}

TEST_CASE("R's indices are read where they cannot have been rounded", "[host]") {
  const auto [body, cols, columns] = GENERATE(table<std::string, Index, std::vector<Index>>({
      {"1 300000 2\n1 1e+05 1\n1 2e+05 1\n", 300'000, {99'999, 199'999}},
      {"1 1e+05 1\n1 1e+05 1\n", 100'000, {99'999}},
      {"2e+06 2e+06 2\n1 5 1\n1 1999999 1\n", 2'000'000, {4, 1'999'998}},
      {"1 1000000 1\n1 1e+06 1\n", 1'000'000, {999'999}},
      {"1 20000000 3\n1 1.2e+07 1\n1 5 1\n1 12000001 1\n", 20'000'000, {4, 11'999'999, 12'000'000}},
  }));
  const Folder folder;
  const GlobalCsr<double> a =
      load_both_ways(folder.write("a.mtx", "%%MatrixMarket matrix coordinate real general\n" + body));
  CHECK(a.cols == cols);
  CHECK(a.columns == columns);
}

TEST_CASE("a cut within the last number shows among numbers of one length", "[host]") {
  const std::string header = GENERATE("", "%%MatrixMarket matrix array real general\n3 1\n");
  const Folder folder;
  const auto write = [&](const std::string& body) { return folder.write("x", header + body); };
  const std::string whole = "1.500000e+00\n-2.500000e+00\n1.250000e-05";
  for (std::size_t lost = 1; lost < 12; ++lost) {
    CHECK_THAT(why_not(write(whole.substr(0, whole.size() - lost))), has("cut short"));
  }
  CHECK(load_vector(write(whole), 3).back() == 1.25e-5);
  CHECK(load_vector(write("0.125000\n0.250000\n0.5"), 3).back() == 0.5);
  CHECK(load_vector(write("1.500000\n2.500000\n3\n"), 3).back() == 3);
  CHECK(load_vector(write("0.3333333333333333\n0.6666666666666666\n1.0"), 3).back() == 1);
}

TEST_CASE("a last number without a line feed is refused only if its writer would have gone on", "[host]") {
  const auto [usual, last, is_cut] = GENERATE(table<std::string, std::string, bool>({
      {"1.7e-09", "2.53", true},
      {"1.7e-09", "2.53e-0", true},
      {"8.15E-10", "2.53E-1", true},
      {"0.250000", "0.12", true},
      {"1.7e-09", "2.53e-09", false},
      {"1.7e-09", "1e-5", false},
      {"1.7e-09", "0.5", false},
      {"1.7e-09", "1.0", false},
      {"8.15E-10", "2.53E-9", false},
      {"8.15E-1", "2.53", false},
      {"2.000000e-101", "1.500000e-99", false},
      {"0.250000", "0.12 % whole", false},
  }));
  const Folder folder;
  std::string column;
  std::string matrix = "%%MatrixMarket matrix coordinate real general\n10 1 10\n";
  for (int row = 1; row <= 10; ++row) {
    const std::string line = row < 10 ? usual + "\n" : last;
    column += line;
    matrix += fmt::format("{} 1 {}", row, line);
  }
  for (const std::string& text : {column, matrix}) {
    if (is_cut) CHECK_THAT(why_not(folder.write("x", text)), has("cut short"));
    CHECK(load_vector(folder.write("x", is_cut ? text + "\n" : text), 10).back() == std::stod(last));
  }
}

TEST_CASE("bad Matrix Market is refused with the line and the cause", "[host]") {
  const std::string general = "%%MatrixMarket matrix coordinate real general\n";
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "empty"},
      {"<html>\n", "holds a web page"},
      {"1 1 1\n", "line 1: expected a banner"},
      {"%%MatrixMarket matrix coordinate complex general\n1 1 1\n1 1 1\n",
       "line 3: expected 'ROW COLUMN REAL IMAGINARY'"},
      {"%%MatrixMarket matrix coordinate real\n1 1 0\n", "line 1: the banner has nothing"},
      {"%%MatrixMarket matrix coordinate real general\r1 1 1\r1 1 1\r", "LF or CRLF"},
      {"%%MatrixMarket matrix coordinate real symmetric\n2 3 0\n", "line 2: a matrix of 2 x 3"},
      {"%%MatrixMarket matrix coordinate real symmetric\n2 2 2\n1 2 5\n2 1 5\n", "change the banner to 'general'"},
      {"%%MatrixMarket matrix array pattern general\n1 1\n1\n", "cannot be a 'pattern'"},
      {"%%MatrixMarket matrix array real symmetric\n2 2\n1\n2\n3\n4\n", "promises 3 entries, but the file has 4"},
      {"%%MatrixMarket matrix array real general\n4294967296 4294967296\n", "no file can hold"},
      {general + "2 2 2\n1 1 1\n1.5 1 1\n", "line 4: expected"},
      {general + "2000000 1 1\n1.23457e+06 1 1\n", "line 3: row '1.23457e+06' may have been rounded"},
      {general + "1 2000000 1\n1 1e+06 1\n", "line 3: an index in '1 1e+06 1' may have been rounded from 1000001"},
      {general + "1 2000000 2\n1 999999 1\n1 2e+06 1\n", "line 4: an index in '1 2e+06 1' may have been rounded"},
      {general + "1 20000000 2\n1 1.2e+07 1\n1 1234567 1\n", "line 3: an index in '1 1.2e+07 1' may have been"},
      {general + "1 200000 1\n1 1.2e+05 1\n", "line 3: column '1.2e+05' may have been rounded"},
      {general + "1 200000 1\n1 1.00e+05 1\n", "line 3: column '1.00e+05' may have been rounded"},
      {general + "1 1e+06 1\n1 1 1\n", "line 2: the sizes '1 1e+06 1' may have been rounded"},
      {general + "% no sizes\n", "before its size line"},
      {general + "2 -2 1\n1 1 1\n", "line 2: expected the sizes"},
      {general + "9 9 900000000000\n1 1 1\n", "900000000000 entries are promised"},
      {general + "2 2 3\n1 1 1.000\n2 2 2.000\n", "promises 3 entries, but the file has 2"},
      {general + "2 2 1\n1 1 1\n2 2 2\n", "promises 1 entry, but the file has 2"},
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

TEST_CASE("arrays and their triangles, in shares that begin anywhere", "[host]") {
  Random random(GENERATE(range(0, 6)));
  const Index size = 1 + random.below(40);
  const Dense general = dense(whole_matrix({size, 1 + random.below(40)}, random, [](Index /*row*/) { return 9; }));
  const Folder folder;
  const GlobalCsr<double> read = load_both_ways(folder.write("a.mtx", array_text(general, "general")));
  CHECK(dense(read) == general);
  CHECK(std::ranges::count(read.values, 0) == 0);

  for (const int sign : {1, -1}) {
    const Dense square = dense(whole_matrix({size, size}, random, [](Index /*row*/) { return 9; }));
    Dense a = square;
    for (Index i = 0; i < size * size; ++i) a[i / size][i % size] += sign * square[i % size][i / size];
    CHECK(dense(load_both_ways(folder.write("a.mtx", array_text(a, sign > 0 ? "symmetric" : "skew-symmetric")))) == a);
  }
}

TEST_CASE("vectors of text, clean and as Windows saves them", "[host]") {
  const std::string text = GENERATE(as<std::string>(), "1.5\n0\n-2\n", "# x\n 1.5e0\n\n0.\n% y\n-2D0",
                                    "%%MatrixMarket matrix array real general\n1 3\n1.5\n0\n-2\n",
                                    "%%MatrixMarket matrix coordinate real general\n3 1 2\n3 1 -2\n1 1 1.5\n",
                                    "%%MatrixMarket vector array real general\n3\n1.5\n0\n-2\n",
                                    "%%MatrixMarket vector coordinate real general\n3 3\n3 -1\n1 1.5\n3 -1\n");
  std::string windows = "\xef\xbb\xbf";
  for (const char c : text + "\n\n\n") windows += c == '\n' ? "\r\n" : std::string(1, c);
  const Folder folder;
  for (const std::string& content : {text, windows, packed_up({{"", windows}}, "raw", "gzip")}) {
    CHECK(load_vector(folder.write("x", content), 3) == std::vector<double>{1.5, 0, -2});
  }
}

TEST_CASE("a bad column of text is refused with the line and the cause", "[host]") {
  const auto [text, cause] = GENERATE(table<std::string, std::string>({
      {"x\n1\n2\n3\n", "line 1: expected 'VALUE', but found 'x'"},
      {"1\r2\r3\r", "LF or CRLF"},
      {"1 2 3\n", "line 1: expected 'VALUE'"},
      {"1\n2,5\n3\n", "line 2: expected 'VALUE', but found '2,5'; use a decimal point"},
      {"1\n2\nnan\n", "line 3: the value 'nan' is not finite"},
      {"1\n2\n", "has 2 values, but needs 3"},
      {std::string("\xff\xfe"
                   "1\0\n\0",
                   6),
       "UTF-16"},
  }));
  const Folder folder;
  const std::string path = folder.write("x.txt", text);
  CHECK_THAT(refusal([&] { load_vector(path, 3); }), has("x.txt") && has(cause));
}

TEST_CASE("a compressed matrix is dealt out, and keeps the order of its repeats", "[host]") {
  const char* filter = GENERATE("gzip", "bzip2", "xz", "zstd");
  Random random(1);
  std::vector<Entry<double>> entries(20'000);
  for (Entry<double>& entry : entries) entry = {random.below(90), random.below(70), random.normal()};
  const std::string text = matrix_market_text({90, 70}, entries);
  const std::string packed = packed_up({{"", text}}, "raw", filter);
  const Folder folder;
  CHECK(load_both_ways(folder.write("a", packed)) == assemble<double>(entries, {0, 90}, 70, Repeats::sum));
  CHECK_THAT(why_not(folder.write("a", packed.substr(0, packed.size() - 3))), has("cannot be unpacked"));
  CHECK_THAT(why_not(folder.write("a", packed_up({{"", text + "1 1 x\n"}}, "raw", filter))), has("line 20003:"));
}

TEST_CASE("a gzip file whose checksum is wrong is refused", "[host]") {
  const std::string text = matrix_market_text({1, 1}, std::vector<Entry<double>>(90'000, {0, 0, 1}));
  std::string packed = packed_up({{"m/m.mtx", text}}, GENERATE("raw", "ustar"), "gzip");
  packed[packed.size() - 6] ^= 1;
  const Folder folder;
  CHECK_THAT(why_not(folder.write("a.gz", packed)), has("incorrect data check"));
}

TEST_CASE("the matrix in an archive is found, or the choices are listed", "[host]") {
  const auto [format, filter] =
      GENERATE(table<const char*, const char*>({{"ustar", "gzip"}, {"ustar", nullptr}, {"zip", nullptr}}));
  const Folder folder;
  const auto write = [&](const std::vector<std::string>& names) {
    Members members;
    for (const std::string& name : names) members.emplace_back(name, one_by_one + std::to_string(members.size() + 1));
    return folder.write("a", packed_up(members, format, filter));
  };
  const std::string collection = write({"m/m_b.mtx", "m/m.mtx", "m/m_x.mtx"});
  CHECK(dense(load_both_ways(collection)) == Dense{{2}});
  CHECK(load_vector(collection + ":/m_x.mtx", 1) == std::vector<double>{3});
  CHECK_THAT(why_not(collection + ":/x.mtx"), has("no such file") && has("/m/m_b.mtx, /m/m.mtx, /m/m_x.mtx"));
  CHECK_THAT(why_not(write({"a/a.mtx", "b/b.mtx"})), has("any of /a/a.mtx, /b/b.mtx"));
  CHECK(dense(load(write({"a/a.mtx", "a/a.mtx"}))) == Dense{{2}});
  CHECK(dense(load(write({"é.mtx", "ü.mtx"}) + ":/ü.mtx")) == Dense{{2}});
  CHECK(dense(load(write({"./d/README", "./d/._a.mtx", "./d/a.mtx"}))) == Dense{{3}});
  CHECK_THAT(why_not(write({"a.mtx", "b\x1b.mtx"})), has("/a.mtx, /b\\x1b.mtx; name one"));
  CHECK_THAT(why_not(folder.write("a", packed_up({{"a.csr", binary_csr<float>({})}}, format, filter))),
             has("must be unpacked first"));
}

}  // namespace dspmv::test
