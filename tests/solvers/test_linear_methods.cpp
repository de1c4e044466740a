// The Krylov methods for A x = b, and their parts.

#include "dist/matrix/matrix.hpp"
#include "dist/vector/norms.hpp"
#include "solvers/krylov/arnoldi.hpp"
#include "solvers/linear/jacobi.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/systems.hpp"

namespace dspmv::test {
namespace {

LinearMethod each_krylov_method() {
  return GENERATE(LinearMethod::cg, LinearMethod::minres, LinearMethod::gmres, LinearMethod::bicgstab);
}

/// With 1 in row i and column i + 1, and from the last row to the first column.
GlobalCsr<double> cyclic_shift(Index size) {
  std::vector<Entry<double>> entries;
  entries.reserve(size);
  for (Index row = 0; row < size; ++row) entries.push_back({row, (row + 1) % size, 1});
  return assemble<double>(entries, {0, size}, size, Repeats::sum);
}

std::vector<double> first_unit_vector(Index size) {
  std::vector<double> unit(size);
  unit.front() = 1;
  return unit;
}

}  // namespace

TEMPLATE_TEST_CASE("each method solves a definite system of either sign", "[linear-systems]", float, double, C64,
                   C128) {
  using T = TestType;
  const LinearMethod method = each_krylov_method();
  const auto preconditioner = GENERATE(Preconditioning::none, Preconditioning::jacobi, Preconditioning::amg);
  const double sign = GENERATE(1, -1);
  CAPTURE(name_of(method), name_of(preconditioner), sign);
  const auto a = changed(grid_matrix<Wide<T>>(), [&](Index, Index, Wide<T> value) { return sign * value; });
  const std::vector<T> x = planted_solution<T>(a.cols);
  const Solved<T> found = solved<T>(a, product(a, x), {method, preconditioner});
  CHECK(found.result.stop == LinearStop::solved);
  CHECK(found.result.iterations <= 90);
  CHECK(largest_distance(found.x, x) < by_precision<T>(2e-3, 2e-6));
}

TEMPLATE_TEST_CASE("each method ends in as many steps as the matrix has eigenvalues", "[distributed]", double, C128) {
  using T = TestType;
  const LinearMethod method = each_krylov_method();
  CAPTURE(name_of(method));
  const auto a = changed(grid_matrix<T>(), [&](Index row, Index column, T /*value*/) -> T {
    const double sign = method == LinearMethod::minres && row % 5 > 2 ? -1 : 1;
    return row == column ? sign * static_cast<double>(4 + (row % 5)) : 0;
  });
  const std::vector<T> x = planted_solution<T>(a.cols);
  const Solved<T> found = solved<T>(a, product(a, x), {method, Preconditioning::none});
  CHECK(found.result.iterations == 5);
  CHECK(largest_distance(found.x, x) < 1e-10);
}

TEST_CASE("columns go through a method together as each would alone", "[distributed]") {
  const LinearMethod method = each_krylov_method();
  CAPTURE(name_of(method));
  constexpr int width = 10;  // two groups
  const GlobalCsr<double> a = grid_matrix(-4);
  std::vector<double> b = planted_solution<double>(a.cols * width);
  for (Index row = 0; row < a.cols; ++row) {
    b[row * width] = 0;
    b[(row * width) + 1] *= 1e200;
    b[(row * width) + 2] = row == 100 ? 1 : 0;
  }
  const LinearRequest<double> request{method, Preconditioning::jacobi, 1e-6};
  const Solved<double> together = solved(a, b, request);
  CHECK(together.result.stop == LinearStop::solved);
  for (const int j : {0, 1, 2, width - 1}) {
    const auto column_of = [&](const std::vector<double>& block) {
      std::vector<double> column(a.cols);
      for (Index row = 0; row < a.cols; ++row) column[row] = block[(row * width) + j];
      return column;
    };
    // A step more or less would show a million times as much.
    CHECK(largest_distance(column_of(together.x), solved(a, column_of(b), request).x) <= (j == 1 ? 1e187 : 1e-13));
  }
}

TEMPLATE_TEST_CASE("the methods for any matrix solve one that is not normal", "[linear-systems]", float, double, C128) {
  using T = TestType;
  const auto method = GENERATE(LinearMethod::gmres, LinearMethod::bicgstab);
  const auto preconditioner = GENERATE(Preconditioning::none, Preconditioning::amg);
  const auto a = changed(
      converted<Wide<T>>(load("gen:convection:8x7x6,peclet=2")),
      [](Index row, Index column, Wide<T> value) { return value + (row == column ? number<Wide<T>>(0, 3) : 0); });
  const std::vector<T> x = planted_solution<T>(a.cols);
  const Solved<T> found =
      solved<T>(a, product(a, x), {.method = method, .preconditioner = preconditioner, .restart = 4});
  CHECK(found.result.stop == LinearStop::solved);
  CHECK(largest_distance(found.x, x) < by_precision<T>(1e-3, 1e-6));
}

TEST_CASE("a method that cannot go on says so, and leaves a finite x", "[linear-systems]") {
  const auto check_ends = [](const GlobalCsr<double>& a, const std::vector<double>& b,
                             const LinearRequest<double>& request, LinearStop stop) {
    const Solved<double> found = solved(a, b, request);
    CHECK(found.result.stop == stop);
    CHECK(std::ranges::all_of(found.x, is_finite<double>));
    CHECK(found.result.columns.front().relative_residual.scaled <= 1);
    return found.result.iterations;
  };
  const GlobalCsr<double> indefinite = grid_matrix(1);
  check_ends(indefinite, planted_solution<double>(indefinite.cols), {LinearMethod::cg, Preconditioning::none},
             LinearStop::breakdown);

  const GlobalCsr<double> shift = cyclic_shift(30);
  CHECK(31 == check_ends(shift, first_unit_vector(30), {LinearMethod::gmres, Preconditioning::none, 1e-8, 31, 7},
                         LinearStop::iterations));
  CHECK(30 ==
        check_ends(shift, first_unit_vector(30), {LinearMethod::gmres, Preconditioning::none}, LinearStop::solved));

  const GlobalCsr<double> nilpotent = changed(shift, [](Index row, Index, double) { return row == 0 ? 0 : 1; });
  check_ends(nilpotent, first_unit_vector(30), {LinearMethod::gmres, Preconditioning::none}, LinearStop::breakdown);
  check_ends(nilpotent, first_unit_vector(30), {LinearMethod::bicgstab, Preconditioning::none}, LinearStop::breakdown);
}

TEST_CASE("BiCGStab survives a residual that is orthogonal to the first", "[linear-systems]") {
  const auto a = changed(grid_matrix(0, "30x1"), [](Index row, Index column, double) {
    return row < column ? 0 : 1 - (2 * static_cast<double>(row - column));
  });
  const Solved<double> found = solved(a, first_unit_vector(30), {LinearMethod::bicgstab, Preconditioning::none});
  CHECK(found.result.stop == LinearStop::solved);
  CHECK(largest_distance(found.x, std::vector(30, 1.0)) < 1e-6);
}

TEMPLATE_TEST_CASE("the Arnoldi process gives A V = V H, also past an invariant space", "[distributed]", double, C128) {
  using T = TestType;
  constexpr int steps = 6;
  const GlobalCsr<T> stored = GENERATE(grid_matrix<T>(), changed(grid_matrix<T>(), [](Index row, Index column, T) -> T {
                                         return row == column ? static_cast<double>(row % 2) : 0;
                                       }));
  Matrix<T> a(on_devices<T>(stored));
  Vector<T> v = spread_as(a.range(), planted_solution<T>(stored.cols));
  Arnoldi<T> arnoldi(context(), a.range(), steps);
  const double length = two_norm(v);
  CHECK(std::abs(arnoldi.start(v.view()) - length) < 1e-13);
  for (int step = 0; step < steps; ++step) {
    a.apply(copy_of(v), v);
    arnoldi.extend(v.view());
  }
  for (int j = 0; j < steps; ++j) {
    v.clear();
    add_combination<T>(context(), arnoldi.basis(), arnoldi.hessenberg().col(j), v.view());
    const std::vector<T> image = product(stored, world().concatenate(arnoldi.basis().local_column(j)));
    CHECK(largest_distance(world().concatenate(v.local_part()), image) < 1e-13);
    for (int i = 0; i <= j; ++i) {
      CHECK(magnitude(dot<T>(context(), arnoldi.basis()[i], arnoldi.basis()[j]).value() - (i == j ? 1 : 0)) < 1e-13);
    }
  }
}

TEMPLATE_TEST_CASE("Jacobi's preconditioner takes any width and any epilogue", "[distributed]", float, C128) {
  using T = TestType;
  const int width = GENERATE(1, 3);
  const Epilogue<T> epilogue = GENERATE(Epilogue<T>{}, Epilogue<T>{2, -1, 3});
  const Layout rows(world(), Partition::even(4, world().size()));
  const std::vector<T> divisors{2, 0, -4, number<T>(1, 1)};
  Random random(3);
  const std::vector<T> x = whole_vector<T>(4 * width, random);
  std::vector<T> expected = whole_vector<T>(4 * width, random);
  Vector<T> y = spread_as(rows, expected, width);
  Jacobi<T>(spread_as(rows, divisors)).apply(spread_as(rows, x, width), y, epilogue);
  for (std::size_t i = 0; i < x.size(); ++i) {
    const T quotient = divisors[i / width] == 0 ? 0 : x[i] / divisors[i / width];
    expected[i] = (epilogue.alpha * quotient) + (epilogue.beta * expected[i]) + (epilogue.gamma * x[i]);
  }
  CHECK(largest_distance(world().concatenate(y.local_part()), expected) < 1e-14);
}

}  // namespace dspmv::test
