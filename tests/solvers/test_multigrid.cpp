// Multigrid as a preconditioner: how fast it converges, and that ranks, units and signs make no difference.

#include <numeric>

#include "dist/matrix/matrix.hpp"
#include "dist/vector/arithmetic.hpp"
#include "dist/vector/norms.hpp"
#include "solvers/multigrid/block_size.hpp"
#include "solvers/multigrid/multigrid.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/support.hpp"

namespace dspmv::test {
namespace {

constexpr int never_converged = 200;

/// The steps of the generalised conjugate residual method, which takes any matrix and any preconditioner, until the
/// residual of a random system has fallen by this `factor`.
template <Scalar T>
int steps_to_solve(const DistributedCsr<T>& stored, Operator<T>& preconditioner, double factor = 1e-8) {
  Matrix<T> a(stored.share());
  Vector<T> z(context(), a.range());
  Vector<T> r(context(), a.range());
  randomize(z, Random(3));
  a.apply(z, r);
  const double goal = factor * two_norm(r);
  std::vector<Vector<T>> images;
  while (!(two_norm(r) <= goal) && images.size() < never_converged) {
    Vector<T> image(context(), a.range());
    preconditioner.apply(r, z);
    a.apply(z, image);
    for (const Vector<T>& earlier : images) axpy(-dot(earlier, image), earlier, image);
    images.push_back(times<T>(1 / two_norm(image), image));
    axpy(-dot(images.back(), r), images.back(), r);
  }
  return static_cast<int>(images.size());
}

template <Scalar T>
int steps_with_multigrid(const GlobalCsr<Wide<T>>& a, MultigridSettings<T> settings = {.is_hermitian = true}) {
  const DistributedCsr<T> stored = on_devices<T>(a);
  Multigrid<T> multigrid(stored, settings);
  return steps_to_solve(stored, multigrid, by_precision<T>(1e-4, 1e-8));
}

template <WideScalar V>
GlobalCsr<V> with_each_entry(GlobalCsr<V> a, const auto& change) {
  for (Index row = 0; row < a.rows(); ++row) {
    for (Count k = a.starts[row]; k < a.starts[row + 1]; ++k) a.values[k] = change(row, a.columns[k], a.values[k]);
  }
  return a;
}

/// The diagonal makes each row add up to zero.
GlobalCsr<double> with_free_boundary(const GlobalCsr<double>& a) {
  const std::vector<double> sums = product(a, std::vector<double>(a.cols, 1));
  return with_each_entry(a, [&](Index row, Index col, double value) { return row == col ? value - sums[row] : value; });
}

template <Scalar T>
std::vector<T> cycled(Multigrid<T>& multigrid, const std::vector<T>& whole, int width = 1, Epilogue<T> epilogue = {}) {
  const Range rows = multigrid.range().owned();
  const Vector<T> b(context(), multigrid.range(), part_of(whole, {rows.begin * width, rows.end * width}), width);
  Vector<T> x = copy_of(b);
  multigrid.apply(b, x, epilogue);
  return world().concatenate(x.local_part());
}

/// Of 25 cycles by themselves, for a solution of ones. A residual would see only the largest rows.
double error_after_cycles(const GlobalCsr<double>& a) {
  Multigrid<double> multigrid(on_devices(a), {.is_hermitian = true});
  const std::vector<double> solution(a.cols, 1);
  const std::vector<double> b = product(a, solution);
  std::vector<double> x(a.cols);
  for (int step = 0; step < 25; ++step) {
    std::ranges::transform(x, cycled(multigrid, product(a, x, -1, 1, b)), x.begin(), std::plus());
  }
  return largest_distance(x, solution);
}

/// Row by row, for nodes with these coordinates.
std::vector<double> rigid_body_modes(const Dense& nodes) {
  std::vector<double> modes;
  for (const std::vector<double>& node : nodes) {
    const double x = node[0];
    const double y = node[1];
    const double z = node[2];
    modes.insert(modes.end(), {1, 0, 0, 0, z, -y, 0, 1, 0, -z, 0, x, 0, 0, 1, y, -x, 0});
  }
  return modes;
}

}  // namespace

TEST_CASE("multigrid needs few steps on each kind of system", "[multigrid]") {
  const auto [name, is_hermitian, most] =
      GENERATE(table<std::string, bool, int>({{"gen:poisson7:22x21x20", true, 11},
                                              {"gen:poisson27:18x17x16", true, 10},
                                              {"gen:poisson5:110x100", true, 14},
                                              {"gen:anisotropic:90x80", true, 28},
                                              {"gen:diffusion:20x19x18", true, 12},
                                              {"gen:convection:20x19x18", false, 13},
                                              {"gen:convection:20x19x18,peclet=20", false, 13},
                                              {"gen:elasticity:12x11x10", true, 21}}));
  CAPTURE(name);
  CHECK(steps_with_multigrid<double>(load(name), {is_hermitian}) <= most);
}

TEMPLATE_TEST_CASE("multigrid takes every scalar type, and any factor in front of the matrix", "[multigrid][all-types]",
                   float, double, Complex<float>, C128) {
  using V = Wide<TestType>;
  const GlobalCsr<V> a = converted<V>(load("gen:poisson5:40x37"));
  const int steps = steps_with_multigrid<TestType>(a);
  CHECK(steps <= by_precision<TestType>(7, 12));
  for (const V factor : {V(-1), V(by_precision<TestType>(0x1p-40, 0x1p-400)), number<V>(-0x1p30, 0x1p31)}) {
    const GlobalCsr<V> scaled = with_each_entry(a, [&](Index, Index, V value) { return factor * value; });
    CHECK(std::abs(steps_with_multigrid<TestType>(scaled) - steps) <= 1);
  }
}

TEST_CASE("the levels and the cycle do not depend on the ranks", "[multigrid]") {
  const GlobalCsr<double> a = load(GENERATE("gen:diffusion:26x25x24", "gen:elasticity:9x8x7"));
  Random random(5);
  const std::vector<double> b = uniform_vector<double>(a.cols, random);
  Multigrid<double> spread_out(on_devices(a), {.is_hermitian = true});

  const Partition on_root = Partition::on_root(a.cols, world().size());
  const DistributedRows<double> alone{on_root, world().is_root() ? a : GlobalCsr<double>{a.cols}};
  Multigrid<double> on_one_rank(dspmv::upload<double>(context(), alone), {.is_hermitian = true});

  REQUIRE(spread_out.levels().size() == on_one_rank.levels().size());
  for (std::size_t i = 0; i < spread_out.levels().size(); ++i) {
    CHECK(spread_out.levels()[i].rows == on_one_rank.levels()[i].rows);
    CHECK(spread_out.levels()[i].entries == on_one_rank.levels()[i].entries);
  }
  CHECK(spread_out.levels().front().ranks == world().size());
  CHECK(spread_out.levels().back().ranks == 1);
  const std::vector<double> x = cycled(spread_out, b);
  CHECK(largest_distance(x, cycled(on_one_rank, b)) <= 1e-4 * largest_distance(x, std::vector<double>(a.cols)));
}

TEST_CASE("the cycle of a Hermitian matrix is Hermitian", "[multigrid][all-types]") {
  const GlobalCsr<C128> a =
      with_each_entry(converted<C128>(load("gen:diffusion:12x11x10")), [](Index row, Index col, C128 value) {
        const double angle = 0.01 * static_cast<double>((row % 7) - (col % 7));
        return value * C128(std::cos(angle), std::sin(angle));
      });
  Multigrid<C128> multigrid(on_devices<C128>(a), {.is_hermitian = true});
  REQUIRE(multigrid.levels().size() > 2);
  Random random(7);
  const std::vector<C128> u = uniform_vector<C128>(a.cols, random);
  const std::vector<C128> v = uniform_vector<C128>(a.cols, random);
  const auto form = [&](const std::vector<C128>& left, const std::vector<C128>& right) {
    const std::vector<C128> image = cycled(multigrid, right);
    return std::inner_product(image.begin(), image.end(), conjugated(left).begin(), C128(0));
  };
  CHECK(magnitude(form(u, v) - conj(form(v, u))) <= 1e-6 * form(u, u).re);
}

TEST_CASE("each column of a block has its own units, and the epilogue applies", "[multigrid]") {
  const GlobalCsr<double> a = load("gen:poisson5:50x41");
  Multigrid<double> multigrid(on_devices(a), {.is_hermitian = true});
  Random random(9);
  const std::vector<double> b = uniform_vector<double>(a.cols, random);
  const std::vector<double> x = cycled(multigrid, b);
  const std::vector units{0x1p-600, 0.0, 1.0, 0x1p600, -4.0};
  std::vector<double> block;
  for (const double element : b) {
    for (const double unit : units) block.push_back(unit * element);
  }
  const std::vector<double> found = cycled<double>(multigrid, block, 5, {2, 3, 4});
  Count wrong = 0;
  for (std::size_t i = 0; i < found.size(); ++i) {
    const double unit = units[i % 5];
    if (!(std::abs(found[i] - (unit * ((2 * x[i / 5]) + (7 * b[i / 5])))) <= 1e-4 * std::abs(unit))) ++wrong;
  }
  CHECK(wrong == 0);
}

TEST_CASE("penalties and singular matrices do not slow multigrid", "[multigrid]") {
  const GlobalCsr<double> free = with_free_boundary(load("gen:diffusion:40x37x2,sigma=1"));
  CHECK(steps_with_multigrid<double>(free) <= 16);

  const GlobalCsr<double> held = with_each_entry(
      free, [](Index row, Index col, double value) { return row == col && row % 40 == 0 ? 1e30 : value; });
  CHECK(error_after_cycles(held) < 1e-3);

  // Each of many small free pieces becomes one unknown, whose diagonal is nothing but rounding.
  const GlobalCsr<double> pieces =
      with_free_boundary(with_each_entry(load("gen:diffusion:3000x1x1"), [](Index row, Index col, double value) {
        return row / 5 == col / 5 ? value : 0;
      }));
  CHECK(steps_with_multigrid<double>(pieces) <= 14);
}

TEST_CASE("stiff islands do not slow multigrid, whatever their contrast", "[multigrid]") {
  const Index side = GENERATE(10, 64, 200);
  const double contrast = GENERATE(1e5, 1e6, 1e8);
  CAPTURE(side, contrast);
  const auto is_stiff = [&](Index cell) {
    const Index across = side > 10 ? 16 : 8;  // in quarters of an island's tile
    const auto is_inside = [&](Index place) { return (place * across / side + 1) % 4 >= 2; };
    return is_inside(cell % side) && is_inside(cell / side);
  };
  const GlobalCsr<double> grid = load(fmt::format("gen:poisson5:{0}x{0}", side));
  const GlobalCsr<double> islands = with_free_boundary(with_each_entry(
      grid, [&](Index row, Index col, double value) { return is_stiff(row) && is_stiff(col) ? contrast * value : 0; }));
  GlobalCsr<double> a = grid;
  std::ranges::transform(a.values, islands.values, a.values.begin(), std::plus());
  CHECK(error_after_cycles(a) < 1e-3);
}

TEST_CASE("a matrix that does not coarsen gets one level", "[multigrid]") {
  const GlobalCsr<double> mass =
      with_each_entry(load("gen:poisson5:30x29"), [](Index row, Index col, double) { return row == col ? 8.0 : 1.0; });
  for (const GlobalCsr<double>& a : {mass, load("gen:poisson5:9x7"), load("gen:poisson5:1x1")}) {
    const DistributedCsr<double> stored = on_devices(a);
    Multigrid<double> multigrid(stored, {.is_hermitian = true});
    CHECK(multigrid.levels().size() == 1);
    CHECK(multigrid.complexity() == 1);
    CHECK(steps_to_solve(stored, multigrid) <= (a.cols > 100 ? 9 : 2));
  }
}

TEST_CASE("the hubs of a graph do not fill the coarse levels", "[multigrid]") {
  const GlobalCsr<double> edges = plus_adjoint(load("gen:arrow:6000"));
  const GlobalCsr<double> links =
      with_each_entry(edges, [](Index row, Index col, double) { return row - col < 2 && col - row < 2 ? -1 : -1e-3; });
  const DistributedCsr<double> stored = on_devices(with_free_boundary(links));
  Multigrid<double> multigrid(stored, {.is_hermitian = true});
  CHECK(multigrid.complexity() < 3);
  CHECK(steps_to_solve(stored, multigrid) <= 30);
}

TEST_CASE("the block size is that of elasticity, and 1 for scalar problems", "[multigrid]") {
  const auto [name, size] = GENERATE(table<std::string, int>({{"gen:elasticity:12x6x5", 3},
                                                              {"gen:elasticity:30x2x2", 3},
                                                              {"gen:poisson7:12x10x6", 1},
                                                              {"gen:poisson27:12x10x6", 1},
                                                              {"gen:anisotropic:60x30", 1},
                                                              {"gen:anisotropic:60x30,angle=90", 1},
                                                              {"gen:diffusion:12x10x6", 1}}));
  CAPTURE(name);
  CHECK(detect_block_size(on_devices(load(name))) == size);
}

TEST_CASE("rigid-body modes halve the steps for a beam", "[multigrid]") {
  const GlobalCsr<double> beam = load("gen:elasticity:70x4x4");
  const std::vector<double> modes = rigid_body_modes(dense(load("gen:elasticity:70x4x4,nodes")));
  const DistributedCsr<double> stored = on_devices(beam);
  const Range rows = stored.rows().owned();
  const Vector<double> near_null(context(), stored.rows(), part_of(modes, {6 * rows.begin, 6 * rows.end}), 6);
  Multigrid<double> multigrid(stored, {true, 3, &near_null, true});
  const int steps = steps_to_solve(stored, multigrid);
  CHECK(steps <= 24);
  CHECK(2 * steps <= steps_with_multigrid<double>(beam));

  const DistributedCsr<double> stiffer =
      on_devices(with_each_entry(beam, [](Index, Index, double value) { return 4 * value; }));
  multigrid.set_values(stiffer, true);
  CHECK(steps_to_solve(stiffer, multigrid) == steps);
}

TEST_CASE("new values keep the aggregates, and reach every level", "[multigrid]") {
  const GlobalCsr<double> first = load("gen:diffusion:16x15x14,sigma=0.5", 1);
  const GlobalCsr<double> second = load("gen:diffusion:16x15x14,sigma=0.5", 2);
  Multigrid<double> multigrid(on_devices(first), {.is_hermitian = true, .takes_new_values = true});
  const std::vector<LevelSummary> levels = multigrid.levels();
  const DistributedCsr<double> stored = on_devices(second);
  const int stale = steps_to_solve(stored, multigrid);
  multigrid.set_values(stored, true);
  CHECK(std::ranges::equal(levels, multigrid.levels(), {}, &LevelSummary::rows, &LevelSummary::rows));
  CHECK(steps_to_solve(stored, multigrid) <= 12);
  CHECK(stale > 16);
}

TEST_CASE("new values may lose the symmetry of the first, or gain it", "[multigrid]") {
  const DistributedCsr<double> diffusion = on_devices(load("gen:poisson7:16x15x14"));
  const DistributedCsr<double> convection = on_devices(load("gen:convection:16x15x14,peclet=5"));
  Multigrid<double> multigrid(diffusion, {.is_hermitian = true, .takes_new_values = true});
  const int first = steps_to_solve(diffusion, multigrid);
  multigrid.set_values(convection, true);
  const int misled = steps_to_solve(convection, multigrid);
  multigrid.set_values(convection, false);
  CHECK(steps_to_solve(convection, multigrid) < misled);
  multigrid.set_values(diffusion, true);
  CHECK(steps_to_solve(diffusion, multigrid) == first);
}

TEST_CASE("the set-up stays within four times the matrix, with b and x", "[multigrid]") {
  if (world().size() > 1) return;
  const std::string large = context().backend == Backend::cuda ? "gen:diffusion:200x200x200" : "gen:diffusion:40x40x40";
  const DistributedCsr<double> stored = on_devices(load(GENERATE(false, true) ? large : "gen:poisson5:300x300"));
  const Count peak = stored.device().peak_during([&] { Multigrid<double>(stored, {.is_hermitian = true}).reserve(1); });
  const Count held = stored.local.bytes() + (2 * size_of<double> * stored.local.rows);
  CHECK(static_cast<double>(held + peak) / static_cast<double>(stored.local.bytes()) <= 4);
}

}  // namespace dspmv::test
