#include <cmath>

#include "device/baselines/baselines.hpp"
#include "dist/matrix/matrix.hpp"
#include "dist/matrix/norms.hpp"
#include "dist/vector/norms.hpp"
#include "solvers/recorded_step.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/support.hpp"

namespace dspmv::test {
namespace {

template <Scalar T>
Vector<T> spread_vector(const Layout& layout, const std::vector<T>& whole) {
  return {context(), layout, part_of(whole, layout.owned())};
}

template <Scalar T>
Matrix<T> spread_matrix(const GlobalCsr<Wide<T>>& a, Orientation orientation, Format format) {
  return Matrix<T>(on_devices<T>(a), orientation, format);
}

template <WideScalar V>
MatrixNorms norms_of(const GlobalCsr<V>& a) {
  PhaseClock clock;
  return matrix_norms(on_devices<V>(a), clock);
}

}  // namespace

TEMPLATE_TEST_CASE("distributed products are exact in every orientation", "[distributed]", float, double, C64, C128) {
  const int seed = GENERATE(range(0, is_complex<TestType> ? 10 : 30));
  const Orientation orientation = GENERATE(Orientation::plain, Orientation::transposed, Orientation::adjoint);
  if (!is_complex<TestType> && orientation == Orientation::adjoint && seed >= 5) return;
  std::vector<BlockConverter<TestType>> converters;
  for (const Format format : {Format::automatic, Format::csr, Format::ell, Format::sell}) {
    converters.push_back(converter_to<TestType>(device(), format));
  }
  if (context().backend == Backend::cuda) {
    converters.push_back(baselines::converter_for<TestType>(context(), baselines::Spmv::cusparse));
  }
  Random random(seed);
  const GlobalCsr<Wide<TestType>> stored = arbitrary_matrix<Wide<TestType>>(random, 500);
  const GlobalCsr<Wide<TestType>> a = oriented(stored, orientation);
  CAPTURE(seed, orientation);

  Matrix<TestType> matrix(on_devices<TestType>(stored, seed % 3 == 0 ? Balance::rows : Balance::entries), orientation,
                          converters[seed % converters.size()]);
  const std::vector<TestType> x1 = whole_vector<TestType>(a.cols, random);
  const std::vector<TestType> x2 = whole_vector<TestType>(a.cols, random);
  const Vector<TestType> first = spread_vector(matrix.domain(), x1);
  const Vector<TestType> second = spread_vector(matrix.domain(), x2);
  Vector<TestType> y = spread_vector(matrix.range(), std::vector<TestType>(a.rows(), NAN));
  const auto alpha = number<TestType>(2, -3);
  const auto beta = number<TestType>(-1, 2);
  // Two different products with no wait between them show a halo that is used too early or overwritten.
  matrix.apply(first, y);
  matrix.apply(second, y, {alpha, beta});
  CHECK((y.local_part() == part_of(product(a, x2, alpha, beta, product(a, x1)), matrix.range().owned())));
}

TEMPLATE_TEST_CASE("blocks of vectors cross the ranks in every orientation", "[distributed]", double, C128) {
  const int width = GENERATE(3, block_width);
  const Orientation orientation = GENERATE(Orientation::plain, Orientation::transposed, Orientation::adjoint);
  Random random(width);
  const GlobalCsr<TestType> stored =
      whole_matrix<TestType>({700, 500}, random, [&](Index /*row*/) { return random.below(20); });
  const GlobalCsr<TestType> a = oriented(stored, orientation);
  Matrix<TestType> matrix = spread_matrix<TestType>(stored, orientation, Format::automatic);
  const std::vector<TestType> x = whole_vector<TestType>(a.cols * width, random);
  const Range mine = matrix.domain().owned();
  Vector<TestType> y(context(), matrix.range(), width);
  matrix.apply({context(), matrix.domain(), part_of(x, {mine.begin * width, mine.end * width}), width}, y);
  CHECK((world().concatenate(y.local_part()) == product(a, x, 1, 0, {}, width)));
}

TEST_CASE("a chain of products, each of which feeds the next one's halo", "[distributed]") {
  const Orientation orientation = GENERATE(Orientation::plain, Orientation::transposed);
  constexpr Index size = 200'000;
  Random random(7);
  const GlobalCsr<double> stored = whole_matrix({size, size}, random, [](Index /*row*/) { return 3; });
  const GlobalCsr<double> a = oriented(stored, orientation);
  Matrix<double> matrix = spread_matrix<double>(stored, orientation, Format::automatic);
  std::vector<double> expected = whole_vector<double>(size, random);
  Vector<double> x = spread_vector(matrix.domain(), expected);
  Vector<double> y(context(), matrix.range());
  for (int step = 0; step < 8; ++step) {
    matrix.apply(x, y);
    std::swap(x, y);
  }
  for (int step = 0; step < 8; ++step) expected = product(a, expected);
  CHECK((x.layout().gather(x.local_part()) == (world().is_root() ? expected : std::vector<double>{})));
}

TEST_CASE("a step that is queued often is recorded, and still does its work each time", "[distributed]") {
  constexpr int repeats = 9;
  Random random(3);
  const GlobalCsr<double> stored = whole_matrix({300, 300}, random, [&](Index row) { return row == 5 ? 200 : 4; });
  const std::vector<double> whole = whole_vector<double>(300, random);
  Matrix<double> a = spread_matrix<double>(stored, Orientation::plain, Format::automatic);
  const Vector<double> x(context(), a.domain(), part_of(whole, a.domain().owned()));
  Vector<double> y(context(), a.range(), std::vector<double>(a.range().local_size()));
  int calls = 0;
  RecordedStep step(a, [&] {
    ++calls;
    a.apply(x, y, {1, 1});
  });
  for (int i = 0; i < repeats; ++i) step.queue();
  CHECK(y.local_part() == part_of(product(stored, whole, repeats), a.range().owned()));
  const bool is_recorded =
      context().backend == Backend::cuda && (world().size() == 1 || context().transport->name() == "nccl");
  CHECK(calls == (is_recorded ? 3 : repeats));
}

TEST_CASE("a rerun gives the same bits where the order of a sum matters", "[distributed]") {
  const Orientation orientation = GENERATE(Orientation::plain, Orientation::transposed);
  const Format format = GENERATE(Format::csr, Format::sell);
  Random random(3);
  GlobalCsr<double> a = whole_matrix({3000, 3000}, random, [](Index row) { return row % 500 == 0 ? 4000 : 30; });
  for (double& value : a.values) value = std::ldexp(random.normal(), static_cast<int>(random.below(40)));
  const auto result = [&] {
    Matrix<double> matrix = spread_matrix<double>(a, orientation, format);
    Vector<double> y(context(), matrix.range());
    matrix.apply(spread_vector(matrix.domain(), std::vector(3000, 0.3)), y);
    return y.local_part();
  };
  const std::vector<double> first = result();
  CHECK((result() == first));
  CHECK((result() == first));
}

TEMPLATE_TEST_CASE("vector norms neither overflow nor underflow", "[distributed]", float, double) {
  using Limits = std::numeric_limits<TestType>;
  const Layout layout(world(), Partition::even(3, world().size()));
  const TestType huge = std::ldexp(TestType{1}, Limits::max_exponent - 3);
  for (const TestType scale : {TestType{0}, Limits::denorm_min(), Limits::min(), TestType{1}, huge}) {
    const Vector<TestType> x = spread_vector<TestType>(layout, {3 * scale, 0, -4 * scale});
    CHECK(two_norm(x) == 5 * scale);
    CHECK(max_norm(x) == 4 * scale);
  }
  CHECK(std::isnan(two_norm(spread_vector<TestType>(layout, {1, 2, NAN}))));
}

TEST_CASE("matrix norms neither overflow nor underflow", "[distributed]") {
  const double scale = GENERATE(0x1p-1000, 1.0, 0x1p1000);
  GlobalCsr<double> a{4, {0, 2, 2, 3, 3, 5}, {0, 3, 3, 1, 3}, {-2, 4, -5, 0, 6}};
  for (double& value : a.values) value *= scale;
  const MatrixNorms norms = norms_of(a);
  CHECK(norms.one == 15 * scale);
  CHECK(norms.inf == 6 * scale);
  CHECK(std::abs(norms.frobenius / scale - 9) < 4e-15);
  CHECK(norms.max == 6 * scale);
}

TEST_CASE("the norms of a complex matrix are those of its magnitudes", "[distributed]") {
  const double scale = GENERATE(0x1p-1000, 1.0, 0x1p1000);
  GlobalCsr<C128> a{3, {0, 2, 2, 4}, {0, 2, 1, 2}, {{3, 4}, {0, -12}, {-84, 0}, {0, 0}}};
  for (C128& value : a.values) value *= scale;
  const MatrixNorms norms = norms_of(transposed(a));
  CHECK(norms.one == 84 * scale);
  CHECK(std::abs((norms.frobenius / scale) - 85) < 1e-13);
  a.values[2] = 0;
  CHECK(std::abs((norms_of(a).inf / scale) - 17) < 1e-14);
  CHECK(norms_of(a).max == 12 * scale);
}

}  // namespace dspmv::test
