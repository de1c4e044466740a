// The formats that only `auto` gives, and only on a GPU. A CPU multiplies the same matrices in slices.

#include <ranges>

#include "tests/support/catch.hpp"
#include "tests/support/local_products.hpp"

namespace dspmv::test {
namespace {

template <Scalar T>
std::unique_ptr<LocalMatrix<T>> check_choice(const GlobalCsr<double>& real, std::string_view with_cuda,
                                             Orientation orientation = Orientation::plain) {
  GlobalCsr<Wide<T>> a = converted<Wide<T>>(real);
  for (Wide<T>& value : a.values) value *= number<Wide<T>>(1, 2);
  auto matrix = make_local_matrix(device(), upload<T>(a), Format::automatic, orientation);
  CAPTURE(a.rows(), a.cols, a.entries(), orientation);
  if (context().backend == Backend::cuda) {
    CHECK(matrix->format() == with_cuda);
  } else {
    const bool is_small = device().kernels<T>().is_small_for_slices(upload<T>(a));
    CHECK(matrix->format() == (is_small && !device().is_host() ? "csr" : "sell"));
  }

  Random random(a.entries());
  const GlobalCsr<Wide<T>> used = oriented(a, orientation);
  for (const int width : {1, 3, 4, 1}) {
    const std::vector<T> x = whole_vector<T>(used.cols * width, random);
    const std::vector<T> y = whole_vector<T>(used.rows() * width, random);
    CHECK((multiply(*matrix, x, std::vector<T>(y.size(), NAN), {}, width) == product(used, x, 1, 0, {}, width)));
    CHECK((multiply(*matrix, x, y, {-2, 3}, width) == product(used, x, -2, 3, y, width)));
    if (a.rows() == a.cols) CHECK((multiply(*matrix, x, x, {2, -1, 5}, width) == product(used, x, 2, 4, x, width)));
  }
  return matrix;
}

/// Each diagonal has a value of its own, and lacks a tenth of its entries.
GlobalCsr<double> stencil(Shape shape, int terms) {
  Random random(terms);
  GlobalCsr<double> a{shape.cols};
  for (Index row = 0; row < shape.rows; ++row) {
    for (int term = 0; term < terms; ++term) {
      const Index offset = term - terms / 2;
      const Index column = row + offset * offset * offset;
      if (column < 0 || column >= shape.cols || random.below(10) == 0) continue;
      a.columns.push_back(column);
      a.values.push_back(term + 1);
    }
    a.starts.push_back(std::ssize(a.columns));
  }
  return a;
}

GlobalCsr<double> scattered(Shape shape, Count per_row) {
  Random random(shape.rows);
  return whole_matrix(shape, random, [&](Index row) { return row % 97 == 0 ? 0 : per_row + row % 3; });
}

}  // namespace

TEMPLATE_TEST_CASE("a small matrix stays in CSR, the longer its rows the longer", "[kernels]", float, double) {
  check_choice<TestType>(staircase(std::vector<Count>(3000, 5), 1, 1000), "csr");
  check_choice<TestType>(staircase(std::vector<Count>(12'800, 80), 1, 1001), "csr");
  check_choice<TestType>(staircase(std::vector<Count>(200'000, 5), 1, 1001), "sell");
}

TEMPLATE_TEST_CASE("up to 32 terms make a stencil", "[kernels]", float, double, C64, C128) {
  for (const int terms : {8, 9, 32}) check_choice<TestType>(stencil({40'001, 40'001}, terms), "stencil");
  check_choice<TestType>(stencil({50'000, 40'000}, 9), "stencil");
  check_choice<TestType>(stencil({50'000, 40'000}, 9), "stencil", Orientation::adjoint);
  check_choice<TestType>(stencil({45'000, 45'000}, 33), "sell");
}

TEST_CASE("a single entry that is out of line becomes a term, or rules out a stencil", "[kernels]") {
  const int terms = GENERATE(8, 32);
  GlobalCsr<double> a = stencil({45'000, 45'000}, terms);
  a.values[GENERATE(0, 123'456)] = 0;
  check_choice<double>(a, terms < 32 ? "stencil" : "sell");
}

TEST_CASE("a stencil spreads no NaN to the rows that lack a term", "[kernels]") {
  const GlobalCsr<double> a = stencil({40'000, 40'000}, 9);
  std::vector<double> x(a.cols, 1);
  for (Index column = 0; column < a.cols; column += 1000) x[column] = NAN;
  const std::vector<double> y = multiply(*check_choice<double>(a, "stencil"), x, x);
  const std::vector<double> expected = product(a, x, 1, 0, {}, 1);
  CHECK(std::ranges::equal(y, expected, [](double p, double q) { return p == q || (std::isnan(p) && std::isnan(q)); }));
}

TEMPLATE_TEST_CASE("scattered columns of a long x are swept", "[sweeps]", float, double, C64, C128) {
  constexpr Index long_side = 20'000'003;
  check_choice<TestType>(scattered({5003, long_side}, 1100), "sweep");  // many tiles in one band
  check_choice<TestType>(transposed(scattered({60'001, long_side}, 90)), "sweep", Orientation::adjoint);
}

TEST_CASE("a square sweep of several waves of bands", "[sweeps]") {
  check_choice<double>(scattered({5'000'001, 5'000'001}, 1), "sweep");
}

TEST_CASE("a sweep adds in the same order each time", "[sweeps]") {
  constexpr Index side = 9'000'001;
  Random random(1);
  GlobalCsr<double> a = scattered({3001, side}, 2000);
  for (double& value : a.values) value = random.signed_uniform();
  const auto product_anew = [&] {
    return multiply(*make_local_matrix(device(), upload<double>(a), Format::automatic), std::vector<double>(side, 0.1),
                    std::vector<double>(a.rows()));
  };
  CHECK((product_anew() == product_anew()));
}

TEST_CASE("rows that would hold up a sweep rule it out", "[sweeps]") {
  constexpr Shape shape{6000, 10'000'000};
  const auto with_last_row = [&](const auto& columns) {
    GlobalCsr<double> a = scattered(shape, 1000);
    for (const Index column : columns) a.columns.push_back(column);
    a.values.resize(a.columns.size(), 1);
    a.starts.push_back(std::ssize(a.columns));
    return a;
  };
  // One is too long, and the other has too many entries in one step.
  check_choice<double>(
      with_last_row(std::views::iota(0, 50'000) | std::views::transform([](int i) { return 200 * i; })), "sell");
  check_choice<double>(with_last_row(std::views::iota(5000, 5070)), "sell");
}

}  // namespace dspmv::test
