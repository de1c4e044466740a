// Scalars on the device, and solvers that are written with nothing but them and the vector vocabulary.

#include <deque>
#include <numeric>

#include "dist/matrix/matrix.hpp"
#include "dist/matrix/rank_one_update.hpp"
#include "solvers/krylov/gram_schmidt.hpp"
#include "solvers/recorded_step.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/support.hpp"

namespace dspmv::test {
namespace {

template <Scalar T>
Matrix<T> operator_of(const GlobalCsr<Wide<T>>& a) {
  return Matrix<T>(on_devices<T>(a, Balance::rows));
}

template <Scalar T>
Vector<T> vector_in(const Layout& layout, const std::vector<T>& whole, int width = 1) {
  const Range rows = layout.owned();
  return {context(), layout, part_of(whole, {rows.begin * width, rows.end * width}), width};
}

/// Hermitian and positive definite, with a diagonal that varies enough for Jacobi's preconditioner to matter.
template <WideScalar V>
GlobalCsr<V> chain_of_springs(Index size) {
  GlobalCsr<V> a{size};
  for (Index row = 0; row < size; ++row) {
    for (Index column = std::max<Index>(0, row - 1); column < std::min(size, row + 2); ++column) {
      a.columns.push_back(column);
      a.values.push_back(column == row ? static_cast<double>(3 + (row % 50 * 20))
                                       : number<V>(-1, column < row ? 0.5 : -0.5));
    }
    a.starts.push_back(std::ssize(a.columns));
  }
  return a;
}

template <WideScalar V>
GlobalCsr<V> inverse_diagonal(const GlobalCsr<V>& a) {
  GlobalCsr<V> inverse{a.cols};
  for (const auto& [row, column, value] : entries_of(a)) {
    if (row != column) continue;
    inverse.columns.push_back(column);
    inverse.values.push_back(1 / value);
    inverse.starts.push_back(row + 1);
  }
  return inverse;
}

template <Scalar T>
struct CgState {
  Vector<T> r;
  Vector<T> z;
  Vector<T> x = Vector<T>::zeros(r.context(), r.layout());
  Vector<T> p = copy_of(z);
  Vector<T> q = copy_of(z);
  DeviceScalar<T> rho = dot(r, z);
};

/// Collective. One step of preconditioned conjugate gradients; the host reads no scalar.
template <Scalar T>
void cg_step(Operator<T>& a, Operator<T>& preconditioner, CgState<T>& s) {
  a.apply(s.p, s.q);
  const auto alpha = s.rho / dot(s.p, s.q);
  axpy(alpha, s.p, s.x);
  axpy(-alpha, s.q, s.r);
  preconditioner.apply(s.r, s.z);
  const auto rho = dot(s.r, s.z);
  xpay(s.z, rho / s.rho, s.p);
  s.rho = rho;
}

/// x^H y
template <Scalar T>
Wide<T> plain_dot(const std::vector<T>& x, const std::vector<T>& y) {
  const std::vector<T> left = conjugated(x);
  return std::inner_product(left.begin(), left.end(), y.begin(), Wide<T>{0});
}

/// Equal, or both not a number.
bool is_same_number(double a, double b) {
  return a == b || (std::isnan(a) && std::isnan(b));
}

}  // namespace

TEST_CASE("each operation on device scalars gives what the host gives", "[kernels]") {
  const double a = GENERATE(-3.0, 0.0, 0.1, 4.0, HUGE_VAL, std::nan(""));
  const double b = GENERATE(0.0, 4.0, 1e200);
  CAPTURE(a, b);
  const DeviceReal x(context(), a);
  const DeviceReal y(context(), b);
  if (GENERATE(false, true)) CHECK(y.value() == b);  // which puts them in memory
  const auto found = DeviceReal::fetch(-x, abs(x), sqrt(x), x + y, x - b, a * y, x / y, fmin(x, y), fmax(x, y),
                                       select(x, y, 7), select(y, 7, x));
  const std::array expected{-a,    std::abs(a),     std::sqrt(a),    a + b,          a - b,         a * b,
                            a / b, std::fmin(a, b), std::fmax(a, b), a != 0 ? b : 7, b != 0 ? 7 : a};
  for (std::size_t i = 0; i < found.size(); ++i) CHECK(is_same_number(found[i], expected[i]));

  const auto holds = DeviceReal::fetch((x < y), x <= y, (x > y), x >= y, x == y, x < y || x == 4, x < y && x == 0);
  const std::array truths{(a < b), a <= b, (a > b), a >= b, a == b, a < b || a == 4, a < b && a == 0};
  for (std::size_t i = 0; i < holds.size(); ++i) CHECK(holds[i] == (truths[i] ? 1 : 0));

  const double length = hypot(x, y).value();  // which need not be rounded correctly
  CHECK((is_same_number(length, std::hypot(a, b)) || std::abs(length / std::hypot(a, b) - 1) < 1e-15));
}

TEST_CASE("complex device scalars combine with each other, with real ones and with constants", "[kernels]") {
  const C128 a(3, -4);
  const C128 b(0, 2);
  const DeviceComplex x(context(), a);
  const DeviceComplex y(context(), b);
  const DeviceReal two(context(), 2);
  CHECK((x + y).value() == C128(3, -2));
  CHECK((1 - x).value() == C128(-2, 4));
  CHECK((x * y).value() == C128(8, 6));
  CHECK((two * -x * b).value() == C128(-16, -12));
  CHECK((x / y).value() == C128(-2, -1.5));
  CHECK((conj(x) / 2).value() == C128(1.5, 2));
  CHECK((real_part(x) / y).value() == C128(0, -1.5));
  CHECK(std::abs(abs(x).value() - 5) < 1e-14);
  CHECK(magnitude((x * 1e200 / (x * 1e200)).value() - 1) < 1e-14);
}

TEST_CASE("device scalars keep the order of assignments, over many programs", "[kernels]") {
  Random random(GENERATE(1, 2, 3));
  const Index count = GENERATE(3, 300);
  std::vector<double> expected(count, 1);
  std::vector<DeviceReal> scalars(count, DeviceReal(context(), 1));
  const auto step = [](auto& x, Index kind, Index i, Index j, Index k) {
    if (kind == 0) x[i] = x[j];
    if (kind == 1) x[i] = fmin(x[j] + x[k], 1000) - 7;
    if (kind == 2) x[i] = fmax(x[j] - x[k], -1000) + 3;
    if (kind == 3) std::swap(x[i], x[j]);
  };
  for (int turn = 0; turn < 3000; ++turn) {
    const std::array drawn{random.below(4), random.below(count), random.below(count), random.below(count)};
    step(expected, drawn[0], drawn[1], drawn[2], drawn[3]);
    step(scalars, drawn[0], drawn[1], drawn[2], drawn[3]);
    if (random.below(500) == 0) CHECK(scalars.front().value() == expected.front());
  }
  for (Index i = 0; i < count; ++i) CHECK(scalars[i].value() == expected[i]);
}

TEMPLATE_TEST_CASE("more sums than a program holds are each exact", "[kernels][distributed]", float, double, C128) {
  Random random(5);
  const Index size = GENERATE(1, 300'001);
  const Layout layout(world(), Partition::even(size, world().size()));
  const std::vector<TestType> whole_x = whole_vector<TestType>(size, random);
  std::vector<TestType> whole_y = whole_vector<TestType>(size, random);
  const Vector<TestType> x = vector_in(layout, whole_x);
  Vector<TestType> y = vector_in(layout, whole_y);

  std::vector<DeviceReal> squares;
  std::vector<DeviceScalar<TestType>> products;
  std::vector<Wide<TestType>> expected;
  for (int turn = 0; turn < ScalarProgram::most_sums + 3; ++turn) {
    squares.push_back(axpby_and_squared_norm(2, x, -1, y));
    products.push_back(dot(x, y));
    for (Index i = 0; i < size; ++i) whole_y[i] = (2 * whole_x[i]) - whole_y[i];
    expected.push_back(plain_dot(whole_y, whole_y));
    expected.push_back(plain_dot(whole_x, whole_y));
  }
  for (std::size_t i = 0; i < squares.size(); ++i) {
    CHECK(squares[i].value() == real_part(expected[2 * i]));
    CHECK(products[i].value() == expected[(2 * i) + 1]);
  }
}

TEMPLATE_TEST_CASE("preconditioned CG needs no edit in a back end", "[distributed]", float, double, C128) {
  using T = TestType;
  constexpr int steps = 14;  // without the preconditioner it takes many times as many
  Random random(7);
  const GlobalCsr<Wide<T>> stored = chain_of_springs<Wide<T>>(9000);
  const std::vector<T> solution = whole_vector<T>(stored.cols, random);
  Matrix<T> a = operator_of<T>(stored);
  Matrix<T> jacobi = operator_of<T>(inverse_diagonal(stored));
  const auto first_state = [&] {
    Vector<T> r = vector_in(a.range(), product(stored, solution));
    Vector<T> z(context(), a.domain());
    jacobi.apply(r, z);
    return CgState<T>{std::move(r), std::move(z)};
  };

  CgState<T> plain = first_state();
  for (int step = 0; step < steps; ++step) cg_step<T>(a, jacobi, plain);

  CgState<T> recorded = first_state();
  RecordedStep next(a, [&] { cg_step<T>(a, jacobi, recorded); });
  std::deque<DeviceReal> bystanders;  // which a replay must not overwrite
  for (int step = 0; step < steps; ++step) {
    next.queue();
    bystanders.emplace_back(context(), step);
  }
  for (int step = 0; step < steps; ++step) CHECK(bystanders[step].value() == step);
  CHECK(recorded.rho.value() == plain.rho.value());
  CHECK((recorded.x.local_part() == plain.x.local_part()));

  Vector<T> error = vector_in(a.domain(), solution);
  const double mean_square = axpby_and_squared_norm(1, plain.x, -1, error).value() / static_cast<double>(stored.cols);
  CHECK(std::sqrt(mean_square) <= by_precision<T>(1e-6, 1e-12));
}

TEMPLATE_TEST_CASE("a basis is orthonormal in its inner product, whatever the width of its blocks", "[distributed]",
                   double, C128) {
  using T = TestType;
  const int width = GENERATE(1, 3, block_width, 6);
  const GlobalCsr<T> stored = chain_of_springs<T>(500);
  Matrix<T> m = operator_of<T>(stored);
  InnerProduct<T> inner_product(m, width);
  Basis<T> basis(context(), m.domain(), 2 * width, &inner_product);
  Vector<T> work(context(), m.domain(), width);
  Random random(11);
  for (int i = 0; i < 2 * width; ++i) basis.randomize(i, random.at(i));
  for (const int place : {0, width}) admit(context(), basis, place, work.block(), random);

  const auto column = [&](int i) { return Vector<T>(context(), m.domain(), basis.local_column(i)); };
  for (int i = 0; i < 2 * width; ++i) {
    const std::vector<T> image = product(stored, world().concatenate(basis.local_column(i)));
    for (int j = 0; j <= i; ++j) {
      const double expected = i == j ? 1 : 0;
      CHECK(magnitude(plain_dot(world().concatenate(basis.local_column(j)), image) - expected) < 1e-13);
      CHECK(magnitude(dot(column(j), column(i), inner_product).value() - expected) < 1e-13);
    }
  }
}

TEMPLATE_TEST_CASE("a rank-one update takes blocks of any width", "[distributed]", double, C128) {
  using T = TestType;
  const int width = GENERATE(1, 3, 9);
  Random random(13);
  const GlobalCsr<T> stored = chain_of_springs<T>(200);
  const std::vector<T> left = whole_vector<T>(stored.cols, random);
  const std::vector<T> right = whole_vector<T>(stored.cols, random);
  const std::vector<T> x = whole_vector<T>(stored.cols * width, random);
  std::vector<T> expected = product(stored, x, 1, 0, {}, width);
  for (Index k = 0; k < std::ssize(x); ++k) {
    for (Index i = 0; i < stored.cols; ++i) {
      expected[k] -= left[k / width] * conj(right[i]) * x[(i * width) + (k % width)];
    }
  }

  Matrix<T> a = operator_of<T>(stored);
  RankOneUpdate<T> updated(a, part_of(left, a.range().owned()), part_of(right, a.domain().owned()));
  updated.reserve(width);
  Vector<T> y(context(), a.range(), width);
  updated.apply(vector_in(a.domain(), x, width), y);
  CHECK((world().concatenate(y.local_part()) == expected));
}

}  // namespace dspmv::test
