// The check of a sparse product must fail when it should.

#include <cmath>

#include "io/sources/open.hpp"
#include "io/sources/views.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/file_makers.hpp"
#include "tests/support/support.hpp"
#include "verify/coverage.hpp"
#include "verify/sparse_product_check.hpp"

namespace dspmv::test {
namespace {

/// Has more rows than a sample takes.
constexpr const char* matrix_name = "gen:poisson5:4x20000,random";

GlobalCsr<double> whole(const MatrixSource& source) {
  return RowBlocks(dynamic_cast<const RowSource&>(source), Range{0, source.shape().rows}).read_all<double>();
}

/// The square of a matrix, for a test to spoil.
template <Scalar T>
class Square {
 public:
  explicit Square(Coverage coverage) : coverage_(coverage) {
    GlobalCsr<double> a = whole(*source_);
    for (double& value : a.values) value = static_cast<T>(value);
    c = product<T>(a, a);
    products_ = products_in(a, a);
  }

  /// One that only the probe sees, if the check takes a sample.
  [[nodiscard]] Index unsampled_row() const {
    const RowSelection sample = select_rows(c.rows(), Coverage::sample, 1);
    Index row = 0;
    while (sample.place_of(row)) ++row;
    return row;
  }

  void erase_first_entry(Index row) {
    c.columns.erase(c.columns.begin() + c.starts[row]);
    c.values.erase(c.values.begin() + c.starts[row]);
    for (Index later = row + 1; later <= c.rows(); ++later) --c.starts[later];
  }

  /// The counts and the norm are those of the spoiled result, as they would be after a fault in a kernel.
  [[nodiscard]] Verdict judge(Index skipped_rows = 0) const {
    SparseProductCheck<T> check(sources_, select_rows(c.rows(), coverage_, 1), 1);
    const Index middle = c.rows() / 2;
    for (const Range rows : {Range{middle, c.rows()}, Range{0, middle - skipped_rows}}) {
      GlobalCsr<double> piece{c.cols};
      append_rows(piece, c, rows);
      check.judge_rows(RowSelection({rows}).rows(), piece);
    }
    Extended squares = 0;
    for (const double value : c.values) squares += Extended{value} * value;
    return check.conclude(c.entries(), products_, static_cast<double>(std::sqrt(squares)));
  }

  [[nodiscard]] Verdict judge_lengths() const {
    const RowSelection selection = select_rows(c.rows(), coverage_, 1);
    std::vector<Count> lengths;
    for (const Index row : selection.rows()) lengths.push_back(c.entries_of({row, row + 1}).size());
    return check_lengths<T>(sources_, selection, lengths, products_);
  }

  GlobalCsr<double> c;

 private:
  std::unique_ptr<MatrixSource> source_ = open_matrix(Comm::self(), matrix_name, 1);
  std::array<CheckedMatrix, 2> sources_{*source_, *source_};
  Coverage coverage_;
  Count products_ = 0;
};

void check_failed(const Verdict& verdict, const std::string& cause) {
  CHECK_FALSE(verdict.passed());
  CHECK_THAT(verdict.worst(), has(cause));
}

}  // namespace

TEMPLATE_TEST_CASE("each method fails on one wrong value, and on one missing entry", "[serial]", float, double) {
  const auto [coverage, is_sampled] =
      GENERATE(std::pair{Coverage::full, false}, std::pair{Coverage::sample, true}, std::pair{Coverage::sample, false});
  Square<TestType> square(coverage);
  const Index row = is_sampled ? 7 : square.unsampled_row();
  const std::string cause = coverage == Coverage::sample && !is_sampled
                                ? fmt::format("row {} of C with a random vector", row)
                                : fmt::format("C[{}, {}]", row, square.c.columns[square.c.starts[row]]);
  CHECK(square.judge().passed());

  square.c.values[square.c.starts[row]] *= 1 + 2000 * std::numeric_limits<TestType>::epsilon();
  check_failed(square.judge(), cause);

  square.erase_first_entry(row);
  check_failed(square.judge(), cause);
}

TEST_CASE("the check fails on a fault in the pattern", "[serial]") {
  Square<double> square(GENERATE(Coverage::full, Coverage::sample));
  GlobalCsr<double>& c = square.c;
  SECTION("a surplus zero") {
    c.columns.insert(c.columns.begin() + c.starts[1], c.cols - 1);
    c.values.insert(c.values.begin() + c.starts[1], 0);
    for (Index row = 1; row <= c.rows(); ++row) ++c.starts[row];
    check_failed(square.judge(), "no product falls there");
    check_failed(square.judge_lengths(), "the length of row 0");
  }
  SECTION("a surplus zero in the place of an entry") {
    c.columns[c.starts[1] - 1] = c.cols - 1;
    c.values[c.starts[1] - 1] = 0;
    check_failed(square.judge(), "no product falls there");
  }
  SECTION("columns out of order") {
    const Count k = c.starts[square.unsampled_row()];
    std::swap(c.columns[k], c.columns[k + 1]);
    std::swap(c.values[k], c.values[k + 1]);
    check_failed(square.judge(), "out of order");
  }
  SECTION("a row that never arrives") {
    CHECK(square.judge_lengths().passed());
    check_failed(square.judge(1), "the number of rows");
  }
}

TEST_CASE("a sample of few and heavy rows follows their products", "[serial]") {
  CHECK(select_rows(1000, Coverage::sample, 1, 1'000'000'000).size() == 1000);
  CHECK(select_rows(1000, Coverage::sample, 1, 10'000'000'000).size() == 100);
  CHECK(select_rows(1000, Coverage::full, 1, 10'000'000'000).size() == 1000);
  CHECK(select_rows(3, Coverage::sample, 1, Count{1} << 50U).ranges() == std::vector<Range>{{0, 1}, {2, 3}});
}

TEST_CASE("a NaN that no overflow explains fails the check", "[serial]") {
  Square<double> square(Coverage::full);
  square.c.values[3] = NAN;
  check_failed(square.judge(), "is nan");
}

TEST_CASE("the check fails on a long sum that was added in float", "[serial]") {
  constexpr Index terms = 100'000;
  const Folder folder;
  std::vector<Entry<double>> row(terms);
  float in_float = 0;
  for (Index k = 0; k < terms; ++k) {
    row[k] = {0, k, 0.1};
    in_float += 0.1F * 0.1F;
  }
  const std::string name = folder.write("a.mtx", matrix_market_text({1, terms}, row));
  const auto a = open_matrix(Comm::self(), name, 1);
  const auto b = transposed(open_matrix(Comm::self(), name, 1));
  const std::array<CheckedMatrix, 2> sources{*a, *b};
  const bool is_probed = GENERATE(false, true);
  const auto judge = [&](double sum) {
    SparseProductCheck<float> check(sources, is_probed ? RowSelection({}) : RowSelection({{0, 1}}), 1);
    check.judge_rows(std::array{Index{0}}, {1, {0, 1}, {0}, {sum}});
    return check.conclude(1, terms, sum);
  };
  CHECK(judge(1000).passed());
  check_failed(judge(in_float), is_probed ? "with a random vector" : "C[0, 0]");
}

}  // namespace dspmv::test
