// Complex numbers through the public headers. No matrix here is symmetric, so a transpose cannot pass for an adjoint.

#include <numbers>

#include "tests/library/user_side.hpp"
#include "tests/support/catch.hpp"

namespace dspmv::test {
namespace {

using Z = std::complex<double>;

/// This rank's part of a whole vector.
template <Number T>
std::vector<T> own_numbers(const std::vector<C128>& whole, Range mine) {
  return library::to_numbers<T>(part_of(whole, mine));
}

template <Number T>
std::vector<C128> joined(const std::vector<T>& mine) {
  return world().concatenate(widened(mine));
}

/// On the device, where a std::complex may lie: on a boundary of 64 bytes, or only the size of one part past it.
template <Number T>
class PlacedArray {
 public:
  PlacedArray(const std::vector<T>& values, int shift)
      : parts_(users_device(), (2 * std::ssize(values)) + 1),
        span_(reinterpret_cast<T*>(parts_.data() + shift), values.size()) {
    users_device().transfer(span_.data(), values.data(), std::ssize(values) * size_of<T>);
  }

  [[nodiscard]] std::span<T> span() const { return span_; }

  [[nodiscard]] std::vector<T> values() const {
    std::vector<T> values(span_.size());
    users_device().transfer(values.data(), span_.data(), std::ssize(values) * size_of<T>);
    return values;
  }

 private:
  Buffer<typename T::value_type> parts_;
  std::span<T> span_;
};

template <Number T, Number Value>
void check_multiply(const SparseMatrix<Value>& a, const WholeMatrix<Value>& whole, Orientation orientation, int width) {
  CAPTURE(orientation, width);
  Random random(width);
  const WholeMatrix<Value> used = oriented(whole, orientation);
  Range in{a.first_col() * width, (a.first_col() + a.local_cols()) * width};
  Range out{a.first_row() * width, (a.first_row() + a.local_rows()) * width};
  if (orientation != Orientation::plain) std::swap(in, out);
  const std::vector<C128> x = whole_vector<C128>(used.cols * width, random);
  const std::vector<C128> y = whole_vector<C128>(used.rows() * width, random);
  MultiplyOptions options{.transpose = orientation == Orientation::transposed,
                          .vectors = width,
                          .adjoint = orientation == Orientation::adjoint};

  std::vector<T> on_host(out.size(), T(NAN));
  a.multiply(own_numbers<T>(x, in), on_host, options);
  CHECK((joined(on_host) == product(used, x, 1, 0, {}, width)));

  options.alpha = {1, 2};
  options.beta = {0, -3};
  for (const int shift : {0, 1}) {
    const PlacedArray<T> its_x(own_numbers<T>(x, in), shift);
    const PlacedArray<T> its_y(own_numbers<T>(y, out), shift);
    a.multiply(its_x.span(), its_y.span(), options);
    CHECK((joined(its_y.values()) == product(used, x, C128(1, 2), C128(0, -3), y, width)));
  }
}

/// The largest element of A x - value y.
double residual_of(const GlobalCsr<C128>& a, const std::vector<C128>& x, double value, const std::vector<C128>& y) {
  return largest_distance(product(a, x, 1, -value, y), std::vector<double>(y.size()));
}

/// D A E^H, for diagonal matrices of numbers of length 1, which are the same if A is square. It has the singular values
/// of A, and in that case its eigenvalues.
GlobalCsr<C128> in_another_gauge(const GlobalCsr<double>& a) {
  std::vector<Entry<C128>> entries = entries_of(converted<C128>(a));
  for (auto& [row, col, value] : entries) {
    const auto angle = static_cast<double>((row * row) - (col * col));
    value *= C128(std::cos(angle), std::sin(angle));
  }
  return assemble<C128>(entries, {0, a.rows()}, a.cols, Repeats::sum);
}

/// That x solves the normal equations, A^H (b - A x) = damp^2 x.
template <Number T>
void check_fit(const GlobalCsr<C128>& a, const std::vector<C128>& b, double damp, const std::vector<T>& mine) {
  const std::vector<C128> x = joined(mine);
  CHECK(residual_of(adjoint(a), product(a, x, -1, 1, b), damp * damp, x) < 10 * accuracy<T>);
}

}  // namespace

TEMPLATE_TEST_CASE("Complex vectors meet complex and real rows, wherever they lie", "[library]", float, double) {
  using T = std::complex<TestType>;
  const Session session(MPI_COMM_WORLD, under_test());
  Random random(1);
  const auto length = [&](Index) { return random.below(20); };
  const GlobalCsr<C128> complex = whole_matrix<C128>({130, 70}, random, length);
  const GlobalCsr<double> real = whole_matrix({70, 130}, random, length);
  const auto a = matrix_from<T>(session, complex);
  const auto b = matrix_from<TestType>(session, real);
  CHECK((whole_of(a) == complex));
  for (const Orientation orientation : {Orientation::plain, Orientation::transposed, Orientation::adjoint}) {
    for (const int width : {1, 3, 4}) {
      check_multiply<T>(a, complex, orientation, width);
      check_multiply<T>(b, real, orientation, width);
    }
  }
}

TEST_CASE("A complex matrix has a transpose, an adjoint, a diagonal and products", "[library]") {
  const Session session(MPI_COMM_WORLD, under_test());
  Random random(2);
  const GlobalCsr<C128> fine = whole_matrix<C128>({90, 90}, random, [](Index) { return 30; });
  const GlobalCsr<C128> prolong = whole_matrix<C128>({90, 20}, random, [](Index) { return 2; });
  const auto a = matrix_from<Z>(session, fine);
  const auto p = matrix_from<Z>(session, prolong);
  CHECK((whole_of(p.transposed()) == transposed(prolong)));
  CHECK((whole_of(p.adjoint().times(a).times(p)) == product(product(adjoint(prolong), fine), prolong)));
  CHECK((whole_of(ProductPlan(a, p).multiply(a, p)) == product(fine, prolong)));

  const PlacedArray<Z> diagonal(std::vector<Z>(a.local_rows()), 1);
  a.diagonal(diagonal.span());
  std::vector<C128> expected(90);
  for (const auto& [row, col, value] : entries_of(fine)) {
    if (row == col) expected[row] = value;
  }
  CHECK((joined(diagonal.values()) == expected));
}

TEMPLATE_TEST_CASE("eigs finds every copy in a Hermitian matrix or operator", "[library]", std::complex<float>, Z) {
  const Session session(MPI_COMM_WORLD, under_test());
  const GlobalCsr<C128> grid = in_another_gauge(load("gen:poisson5:14x14"));
  const auto mode = [](int i) { return 2 - (2 * std::cos(std::numbers::pi * i / 15)); };
  const std::array expected{2 * mode(1), mode(1) + mode(2), mode(1) + mode(2), 2 * mode(2)};
  for (const auto& a : guises_of(session, matrix_from<TestType>(session, grid), true)) {
    const Eigenpairs<TestType> pairs = eigs(a, {.k = 4, .which = Which::smallest});
    CHECK(pairs.converged);
    for (std::size_t i = 0; i < expected.size(); ++i) {
      const std::vector<C128> v = joined(pairs.vectors.at(i));
      CHECK(std::abs(pairs.values[i] - expected.at(i)) < accuracy<TestType>);
      CHECK(residual_of(grid, v, expected.at(i), v) < accuracy<TestType>);
      CHECK(largest_distance(v, std::vector<double>(v.size())) > 0.05);
    }
  }
}

TEMPLATE_TEST_CASE("svds and lsqr take the adjoint, and lsqr a real matrix too", "[library]", float, double) {
  using T = std::complex<TestType>;
  const Session session(MPI_COMM_WORLD, under_test());
  Random random(3);
  const GlobalCsr<double> real = whole_matrix({90, 30}, random, [](Index) { return 12; });
  const GlobalCsr<C128> whole = in_another_gauge(real);
  const std::vector<double> sigma = svds(matrix_from<double>(session, real), {.k = 3}).values;
  const std::vector<C128> b = whole_vector<C128>(90, random);
  const std::vector<T> own_b = own_numbers<T>(b, share_of(90));

  for (const auto& a : guises_of(session, matrix_from<T>(session, whole), false)) {
    const SingularTriplets<T> triplets = svds(a, {.k = 3});
    CHECK(triplets.converged);
    for (int i = 0; i < 3; ++i) {
      CHECK(std::abs(triplets.values.at(i) - sigma[i]) < accuracy<T> * sigma[0]);
      CHECK(residual_of(whole, joined(triplets.v[i]), sigma[i], joined(triplets.u[i])) < accuracy<T> * sigma[0]);
    }
    const PlacedArray<T> x(std::vector<T>(a.local_cols(), T(0, 1)), 1);
    CHECK(lsqr(a, own_b, x.span(), {.damp = 4}).converged);
    check_fit(whole, b, 4, x.values());
  }

  const auto a = matrix_from<TestType>(session, real);
  std::vector<T> x(a.local_cols());
  CHECK(lsqr(a, own_b, x, {.damp = 4}).converged);
  check_fit(converted<C128>(real), b, 4, x);
}

TEST_CASE("A missing conjugate is refused, and so is an imaginary part that would be lost", "[library]") {
  const Session session(MPI_COMM_WORLD, under_test());
  Random random(4);
  const GlobalCsr<C128> whole = whole_matrix<C128>({40, 40}, random, [](Index) { return 4; });
  const auto a = matrix_from<Z>(session, whole);
  const auto symmetric = a.transposed().times(a);
  const auto real = matrix_from<double>(session, load("gen:poisson5:8x5"));
  const auto check = [](const std::string& cause, const auto& call) {
    CHECK_THAT(refusal([&] { static_cast<void>(call()); }), has(cause));
  };
  const auto forth = [&](std::span<const Z> x, std::span<Z> y) { a.multiply(x, y); };
  const auto back = [&](std::span<const Z> x, std::span<Z> y) { a.multiply(x, y, {.transpose = true}); };
  check("not the adjoint",
        [&] { return svds(LinearOperator<Z>(session, a.local_rows(), a.local_cols(), forth, back)); });
  check("not Hermitian", [&] { return eigs(symmetric); });
  check("not Hermitian", [&] { return eigs(guises_of(session, symmetric, true)[1]); });

  std::vector<double> real_x(a.local_cols());
  std::vector<double> real_y(a.local_rows());
  std::vector<Z> x(a.local_cols(), Z(0, NAN));
  std::vector<Z> y(a.local_rows());
  check("must be real", [&] { real.multiply(real_x, real_y, {.beta = Z(1, 1e-300)}); });
  check("excludes adjoint", [&] { a.multiply(x, y, {.transpose = true, .adjoint = true}); });
  check("1+infi does not", [&] { a.multiply(x, y, {.alpha = Z(1, INFINITY)}); });
  check("b[0] is 0+nani", [&] { return lsqr(real, x, y); });
  if (world().size() > 1) {
    check("different options", [&] { a.multiply(x, y, {.alpha = Z(1, world().rank())}); });
    check("different options", [&] { a.multiply(x, y, {.adjoint = world().is_root()}); });
  }
}

TEMPLATE_TEST_CASE("A value is refused if only its magnitude overflows", "[library]", float, double) {
  using T = std::complex<TestType>;
  const Session session(MPI_COMM_WORLD, under_test());
  const TestType part = std::numeric_limits<TestType>::max() / 8 * 7;
  const auto first_column = [&](const std::vector<T>& row) {
    const std::vector<Index> starts{0, std::ssize(row)};
    return SparseMatrix<T>(session, 1, starts, std::vector<Index>(row.size()), row);
  };
  const std::vector<T> huge{T(part, part)};
  std::vector<T> x(first_column({}).local_cols());
  CHECK_THAT(refusal([&] { first_column(huge); }), has("too large in magnitude"));
  CHECK_THAT(refusal([&] { first_column({T(part, 0), T(0, part)}); }), has("the sum of the entries"));
  CHECK_THAT(refusal([&] { static_cast<void>(lsqr(first_column({T(1)}), huge, x)); }), has("too large in magnitude"));
}

}  // namespace dspmv::test
