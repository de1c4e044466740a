#include "solvers/direct/factorization.hpp"
#include "tests/library/user_side.hpp"
#include "tests/support/catch.hpp"

namespace dspmv::test {
namespace {

/// A system whose solution is known, with so many vectors. Each member holds this rank's part.
template <Number T>
struct KnownSystem {
  using S = library::ScalarOf<T>;

  template <WideScalar V>
  explicit KnownSystem(const GlobalCsr<V>& a, int vectors = 1) {
    Random random(4);
    const std::vector<S> whole = uniform_vector<S>(a.rows() * vectors, random);
    const Range rows = share_of(a.rows());
    const Range mine{rows.begin * vectors, rows.end * vectors};
    expected = library::to_numbers<T>(part_of(whole, mine));
    b = library::to_numbers<T>(part_of(product<S>(a, whole, 1, 0, {}, vectors), mine));
    x.resize(b.size());
  }

  /// It clears x for the next solve.
  void check(const LinearSolution& solution) {
    CHECK((solution.converged && solution.obstacle == Obstacle::none));
    CHECK(largest_distance(widened(x), widened(expected)) < 20 * accuracy<T>);
    std::ranges::fill(x, T{});
  }

  std::vector<T> expected;
  std::vector<T> b;
  std::vector<T> x;
};

/// With this added to its diagonal.
template <WideScalar V>
GlobalCsr<V> shifted(const GlobalCsr<V>& a, double shift) {
  std::vector<Entry<V>> entries = entries_of(a);
  for (Index row = 0; row < a.rows(); ++row) entries.push_back({row, row, shift});
  return assemble<V>(entries, {0, a.rows()}, a.cols, Repeats::sum);
}

}  // namespace

TEMPLATE_TEST_CASE("solve takes matrices and operators, with several right-hand sides", "[library]", float, double,
                   std::complex<float>, std::complex<double>) {
  using T = TestType;
  using V = Wide<library::ScalarOf<T>>;
  const Session session(MPI_COMM_WORLD, under_test());
  const bool is_hermitian = GENERATE(true, false);
  const char* hermitian = is_complex<V> ? "gen:hofstadter:15x14" : "gen:diffusion:6x7x5,sigma=0.5";
  const WholeMatrix<T> whole =
      shifted(load<V>(is_hermitian ? hermitian : "gen:convection:6x7x5"), is_complex<V> ? 4 : 0);
  KnownSystem<T> system(whole, 3);
  for (const LinearOperator<T>& a : guises_of(session, matrix_from<T>(session, whole), is_hermitian)) {
    const LinearSolution solution = solve(a, system.b, system.x, {.vectors = 3});
    system.check(solution);
    CHECK((solution.method == SolveMethod::cg) == is_hermitian);
    REQUIRE((solution.residual_norms.size() == 3 && solution.rhs_norms.size() == 3));
    CHECK(solution.residual_norms[2] <= by_precision<library::ScalarOf<T>>(1e-5, 1e-8) * solution.rhs_norms[2]);
  }
}

TEST_CASE("solve uses what is named, and starts from the x given", "[library]") {
  using enum SolveMethod;
  const Session session(MPI_COMM_WORLD, under_test());
  const GlobalCsr<double> whole = load("gen:poisson5:20x19");
  const SparseMatrix<double> a = matrix_from<double>(session, whole);
  KnownSystem<double> system(whole);
  for (const auto& [method, kind] : {std::pair{cg, PreconditionerKind::none},
                                     {minres, PreconditionerKind::jacobi},
                                     {gmres, PreconditionerKind::amg},
                                     {bicgstab, PreconditionerKind::amg}}) {
    const LinearSolution solution = solve(a, system.b, system.x, {.method = method, .preconditioner = kind});
    system.check(solution);
    CHECK((solution.method == method && solution.preconditioner == kind));
    CHECK((solution.levels > 0) == (kind == PreconditionerKind::amg));
  }
  if (has_direct_solver()) system.check(solve(a, system.b, system.x, {.method = direct}));
  CHECK(solve(a, system.b, system.expected).iterations == 0);

  KnownSystem<std::complex<double>> in_parts(whole, 2);
  const LinearSolution solution = solve(a, in_parts.b, in_parts.x, {.vectors = 2});
  in_parts.check(solution);
  double squares = 0;
  for (std::size_t i = 1; i < in_parts.b.size(); i += 2) squares += std::norm(in_parts.b[i]);
  REQUIRE(solution.rhs_norms.size() == 2);
  CHECK(std::abs((solution.rhs_norms[1] / std::sqrt(world().sum(squares))) - 1) < 1e-12);
}

TEST_CASE("solve says why it has not converged", "[library]") {
  const Session session(MPI_COMM_WORLD, under_test());
  const GlobalCsr<double> whole = load("gen:poisson5:20x19");
  KnownSystem<double> system(whole);
  const LinearSolution cut_short = solve(matrix_from<double>(session, whole), system.b, system.x,
                                         {.preconditioner = PreconditionerKind::none, .max_iterations = 3});
  CHECK((!cut_short.converged && cut_short.obstacle == Obstacle::iterations && cut_short.iterations == 3));

  std::vector<Entry<double>> entries;
  for (const Entry<double>& entry : entries_of(whole)) {
    entries.insert(entries.end(), {entry, {entry.row, entry.row, -entry.value}});
  }
  const auto neumann = matrix_from<double>(session, assemble<double>(entries, {0, 380}, 380, Repeats::sum));
  const LinearSolution none = solve(neumann, std::vector<double>(neumann.local_rows(), 1), system.x);
  CHECK((!none.converged && none.obstacle == Obstacle::singular));
}

TEST_CASE("an operator needs no adjoint for gmres, and may have any preconditioner", "[library]") {
  const Session session(MPI_COMM_WORLD, under_test());
  const GlobalCsr<double> whole = load("gen:convection:12x11x10");
  const SparseMatrix<double> matrix = matrix_from<double>(session, whole);
  const LinearOperator<double> a(session, matrix.local_rows(), [&](auto x, auto y) { matrix.multiply(x, y); });
  KnownSystem<double> system(whole);
  CHECK_THAT(refusal([&] { static_cast<void>(solve(a, system.b, system.x)); }), has("not symmetric"));
  const LinearSolution plain = solve(a, system.b, system.x, {.method = SolveMethod::gmres});
  system.check(plain);

  const MatrixPreconditioner<double> multigrid(matrix);
  const LinearOperator<double> own(session, a.local_rows(), [&](auto b, auto x) { multigrid.apply(b, x); });
  for (const LinearOperator<double>& inverse : std::vector<LinearOperator<double>>{multigrid, own}) {
    const LinearSolution helped = solve(a, inverse, system.b, system.x, {.method = SolveMethod::gmres});
    system.check(helped);
    CHECK(helped.preconditioner == PreconditionerKind::given);
    CHECK(2 * helped.iterations < plain.iterations);
  }
  const GlobalCsr<double> identity = shifted(assemble<double>({}, {0, 1320}, 1320, Repeats::sum), 1);
  const LinearSolution same =
      solve(a, matrix_from<double>(session, identity), system.b, system.x, {.method = SolveMethod::gmres});
  system.check(same);
  CHECK(std::abs(same.iterations - plain.iterations) <= 1);
}

TEST_CASE("a kept preconditioner outlives its matrix, and takes new values", "[library]") {
  const Session session(MPI_COMM_WORLD, under_test());
  const PreconditionerKind kind = GENERATE(PreconditionerKind::amg, PreconditionerKind::jacobi);
  MatrixPreconditioner<double> kept(matrix_from<double>(session, load("gen:diffusion:14x13x12,sigma=0.1")), kind);
  CHECK((kept.levels() > 1 && kept.complexity() > 1) == (kind == PreconditionerKind::amg));

  GlobalCsr<double> whole = load("gen:diffusion:14x13x12,sigma=1.5");
  for (double& value : whole.values) value *= 1e60;
  const SparseMatrix<double> a = matrix_from<double>(session, whole);
  KnownSystem<double> system(whole);
  const SolveOptions<double> options{.tolerance = 1e-10};
  const LinearSolution fresh = solve(a, MatrixPreconditioner(a, kind), system.b, system.x, options);
  system.check(fresh);
  kept.set_values(a);
  const LinearSolution adapted = solve(a, kept, system.b, system.x, options);
  system.check(adapted);
  CHECK(adapted.iterations <= 2 * fresh.iterations);
  CHECK(adapted.levels == kept.levels());

  // Each vector of a block gets the same approximation.
  KnownSystem<double> block(whole, 5);
  kept.apply(block.b, block.x, 5);
  std::vector<double> last;
  for (Count i = 0; i < a.local_rows(); ++i) {
    system.b[i] = block.b[(5 * i) + 4];
    last.push_back(block.x[(5 * i) + 4]);
  }
  kept.apply(system.b, system.x);
  CHECK(largest_distance(system.x, last) < 1e-4);
  const double largest = world().max(largest_distance(system.x, std::vector<double>(last.size())));
  CHECK((largest > 0.5 && largest < 3));

  CHECK_THAT(refusal([&] { kept.set_values(matrix_from<double>(session, load("gen:poisson7:13x14x12"))); }),
             has("pattern"));
}

TEST_CASE("coordinates and near-null vectors speed up a slender elastic body", "[library]") {
  const Session session(MPI_COMM_WORLD, under_test());
  const SparseMatrix<double> a = matrix_from<double>(session, load("gen:elasticity:60x4x4"));
  const Dense nodes = dense(load("gen:elasticity:60x4x4,nodes"));
  std::vector<double> coordinates;
  for (const std::vector<double>& node : part_of(nodes, share_of(960))) {
    coordinates.insert(coordinates.end(), node.begin(), node.end());
  }
  std::vector<double> modes;
  for (Index row = a.first_row(); row < a.first_row() + a.local_rows(); ++row) {
    std::array<double, 6> motions{};
    motions.at(row % 3) = 1;
    motions.at(3 + ((row + 1) % 3)) = nodes[row / 3][(row + 2) % 3];
    motions.at(3 + ((row + 2) % 3)) = -nodes[row / 3][(row + 1) % 3];
    modes.insert(modes.end(), motions.begin(), motions.end());
  }
  const std::vector<double> b(a.local_rows(), 1);
  const auto iterations_with = [&](const NodeHints<double>& hints) {
    std::vector<double> x(b.size());
    const LinearSolution solution = solve(a, b, x, {.preconditioner = PreconditionerKind::amg, .nodes = hints});
    CHECK(solution.converged);
    return solution.iterations;
  };
  const Count unaided = iterations_with({});
  CHECK(iterations_with({.coordinates = coordinates}) < unaided);
  CHECK(iterations_with({.block_size = 3, .near_null = modes}) < unaided);
}

TEST_CASE("solve refuses bad arguments on all ranks", "[library]") {
  const Session session(MPI_COMM_WORLD, under_test());
  const SparseMatrix<double> a = matrix_from<double>(session, load("gen:convection:3x2x2"));
  std::vector<double> b(a.local_rows(), 1);
  std::vector<double> x(a.local_rows());
  const auto refusal_of = [&](const auto&... arguments) {
    return refusal([&] { static_cast<void>(solve<double>(arguments...)); });
  };
  const std::span<double> out(x);
  const std::vector<double> on_root(world().is_root() ? 10 : 0);
  const std::vector<double> not_numbers(world().is_root() ? 12 : 0, NAN);
  const std::vector<std::pair<SolveOptions<double>, std::string>> cases{
      {{.method = SolveMethod::cg}, "symmetric"},
      {{.preconditioner = PreconditionerKind::given}, "as an operator"},
      {{.tolerance = 2}, "tolerance"},
      {{.restart = 0}, "restart"},
      {{.vectors = 2}, "for each of 2 vectors"},
      {{.vectors = -1}, "vectors"},
      {{.nodes = {.block_size = 5}}, "divide"},
      {{.nodes = {.coordinates = on_root}}, "3 for each node"},
      {{.nodes = {.coordinates = on_root, .dimensions = 2}}, "do not fit"},
      {{.nodes = {.coordinates = not_numbers}}, "coordinates[0] is nan"},
      {{.nodes = {.near_null = on_root}}, "near_null has"},
      {{.nodes = {.coordinates = on_root, .near_null = b}}, "either"},
      {{.preconditioner = PreconditionerKind::jacobi, .nodes = {.block_size = 3}}, "no effect"}};
  for (const auto& [options, cause] : cases) CHECK_THAT(refusal_of(a, b, out, options), has(cause));
  if (world().size() > 1) {
    CHECK_THAT(refusal_of(a, b, out, SolveOptions<double>{.restart = 1 + world().rank()}), has("different options"));
  }

  const SparseMatrix<double> wide = matrix_from<double>(session, load("gen:uniform:12x20"));
  CHECK_THAT(refusal_of(wide, b, out), has("lsqr"));
  CHECK_THAT(refusal_of(a, wide, b, out), has("rows and columns of the operator"));
  CHECK_THAT(refusal_of(a, matrix_from<double>(Session(MPI_COMM_WORLD, under_test()), whole_of(a)), b, out),
             has("different sessions"));
  CHECK_THAT(
      refusal_of(guises_of(session, a, false).back(), b, out, SolveOptions<double>{.method = SolveMethod::direct}),
      has("entries"));
  CHECK_THAT(refusal([&] { const MatrixPreconditioner<double> m(wide); }), has("square"));
  CHECK_THAT(refusal([&] { const MatrixPreconditioner<double> m(a, PreconditionerKind::none); }), has("amg or jacobi"));
  if (a.first_row() + a.local_rows() == 12 && !b.empty()) b.back() = INFINITY;
  CHECK_THAT(refusal_of(a, b, out), has("is inf"));
}

}  // namespace dspmv::test
