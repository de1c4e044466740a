// Operators that are built on others, with complex vectors.

#include "dist/complexified.hpp"
#include "dist/matrix/matrix.hpp"
#include "dist/matrix/rank_one_update.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/support.hpp"

namespace dspmv::test {
namespace {

/// Collective. All of Y afterwards.
template <Scalar T>
std::vector<T> applied_to_block(Operator<T>& a, const std::vector<T>& x, const std::vector<T>& y, Epilogue<T> epilogue,
                                int width) {
  const auto block = [&](const Layout& layout, const std::vector<T>& whole) {
    return Vector<T>(context(), layout, part_of(whole, {layout.owned().begin * width, layout.owned().end * width}),
                     width);
  };
  Vector<T> result = block(a.range(), y);
  a.reserve(width);
  a.apply(block(a.domain(), x), result, epilogue);
  return world().concatenate(result.local_part());
}

}  // namespace

TEMPLATE_TEST_CASE("a real matrix multiplies complex vectors, with any factors", "[distributed]", float, double) {
  using T = Complex<TestType>;
  const Orientation orientation = GENERATE(Orientation::plain, Orientation::adjoint);
  Random random(1);
  const GlobalCsr<double> stored = whole_matrix({300, 300}, random, [](Index row) { return row % 9; });
  Matrix<TestType> matrix(on_devices<TestType>(stored), orientation);
  Complexified<TestType> a(matrix);
  CHECK(a.bytes() == matrix.bytes());

  const std::vector<Epilogue<T>> epilogues{
      {}, {2, -3, 4}, {T(1, 2)}, {1, T(0, -1)}, {2, 0, T(3, 1)}, {T(0, 1), T(2, 1), T(1, -1)}};
  for (const int width : {1, 3, 2}) {
    for (const Epilogue<T>& factors : epilogues) {
      CAPTURE(width, factors.alpha, factors.beta, factors.gamma);
      const std::vector<T> x = whole_vector<T>(stored.cols * width, random);
      const std::vector<T> y =
          factors.beta == 0 ? std::vector<T>(x.size(), NAN) : whole_vector<T>(std::ssize(x), random);
      std::vector<T> expected = product(oriented(stored, orientation), x, factors.alpha, factors.beta, y, width);
      for (std::size_t i = 0; i < x.size(); ++i) expected[i] += factors.gamma * x[i];
      CHECK((applied_to_block(a, x, y, factors, width) == expected));
    }
  }
}

TEST_CASE("with real factors, complex vectors take no memory beside their own", "[distributed]") {
  Matrix<double> matrix(on_devices(load("gen:poisson5:40x40")));
  Complexified<double> a(matrix);
  const auto x = Vector<C128>::zeros(context(), a.domain());
  auto y = Vector<C128>::zeros(context(), a.range());
  a.reserve(1);
  CHECK(device().peak_during([&] { a.apply(x, y, {2, 1, -1}); }) == 0);
}

TEST_CASE("an update of rank one conjugates its right vector alone", "[distributed]") {
  const int width = GENERATE(1, block_width);
  Random random(width);
  const GlobalCsr<C128> stored = whole_matrix<C128>({40, 30}, random, [](Index /*row*/) { return 5; });
  const std::vector<C128> left = whole_vector<C128>(40, random);
  const std::vector<C128> right = whole_vector<C128>(30, random);
  std::vector<Entry<C128>> entries = entries_of(stored);
  for (Index row = 0; row < 40; ++row) {
    for (Index col = 0; col < 30; ++col) entries.push_back({row, col, -left[row] * conj(right[col])});
  }
  const GlobalCsr<C128> formed = assemble<C128>(entries, {0, 40}, 30, Repeats::sum);

  Matrix<C128> a(on_devices<C128>(stored));
  RankOneUpdate<C128> updated(a, part_of(left, a.range().owned()), part_of(right, a.domain().owned()));
  const std::vector<C128> x = whole_vector<C128>(formed.cols * width, random);
  const std::vector<C128> y = whole_vector<C128>(formed.rows() * width, random);
  const C128 alpha(1, 2);
  const C128 beta(0, -1);
  CHECK(applied_to_block(updated, x, y, {alpha, beta}, width) == product(formed, x, alpha, beta, y, width));
}

}  // namespace dspmv::test
