// What is chosen for a system, and when it counts as solved.

#include <numbers>
#include <numeric>

#include "problems/operator_map.hpp"
#include "problems/rigid_body_modes.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/systems.hpp"

namespace dspmv::test {
namespace {

template <Scalar T = double>
MatrixSurvey surveyed(const GlobalCsr<Wide<T>>& a) {
  return survey_of(StoredMatrix<T>(on_devices<T>(a), Lifetime::kept));
}

/// With this in the place of one entry.
template <WideScalar V>
GlobalCsr<V> with_entry(const GlobalCsr<V>& a, Entry<V> entry) {
  return changed(a, [&](Index row, Index column, V value) {
    return row == entry.row && column == entry.col ? entry.value : value;
  });
}

std::string plan_for(MatrixSurvey matrix, Attempt wanted = {}, bool can_factorize = true) {
  std::string names;
  for (const Attempt& attempt : plan_attempts(matrix, wanted, can_factorize)) {
    names += fmt::format("{}{}+{}", names.empty() ? "" : " ", name_of(attempt.method), name_of(attempt.preconditioner));
  }
  return names;
}

/// Those that this build has.
LinearRequest<double> each_kind_of_request() {
  std::vector<LinearRequest<double>> requests{
      {}, {LinearMethod::gmres, Preconditioning::amg}, {LinearMethod::bicgstab, Preconditioning::jacobi}};
  if (has_direct_solver()) requests.push_back({LinearMethod::direct});
  return requests[GENERATE_COPY(range<std::size_t>(0, requests.size()))];
}

/// Diffusion on a square grid, each line of which has its own conductivity. The two outer lines are tied to the ground,
/// by `grounding` times that.
GlobalCsr<double> layered_grid(Index side, const std::function<double(Index)>& conductivity, double grounding) {
  const GlobalCsr<double> lattice = grid_matrix(0, fmt::format("{0}x{0}", side));
  const auto links = changed(lattice, [&](Index row, Index column, double /*value*/) {
    return row == column ? 0 : -std::min(conductivity(row / side), conductivity(column / side));
  });
  const std::vector<double> sums = product(links, std::vector<double>(links.cols, 1));
  return changed(links, [&](Index row, Index column, double value) {
    const bool is_outer = row < side || row >= links.cols - side;
    return row == column ? (is_outer ? grounding * conductivity(row / side) : 0) - sums[row] : value;
  });
}

double uneven_scale(Index row) {
  return 1 + Random(5).at(row).value();
}

}  // namespace

TEST_CASE("the survey finds symmetry up to rounding, and the signs of the diagonal", "[distributed]") {
  const GlobalCsr<double> lattice = grid_matrix(0, "40x30");
  CHECK(surveyed(lattice).may_be_definite());
  CHECK(surveyed<float>(lattice).may_be_definite());
  CHECK(surveyed(with_entry(lattice, {700, 701, -1 - 1e-15})).is_hermitian);
  CHECK_FALSE(surveyed(with_entry(lattice, {700, 701, -1 - 1e-7})).is_hermitian);
  CHECK_FALSE(surveyed(with_entry(with_entry(lattice, {700, 701, -1.001}), {3, 3, 1e30})).is_hermitian);
  CHECK(surveyed(with_entry(lattice, {1199, 1199, -4})).diagonal == Diagonal::mixed);
  CHECK(surveyed(with_entry(lattice, {1199, 1199, 0})).diagonal == Diagonal::with_zeros);
  CHECK(surveyed(changed(lattice, [](Index row, Index, double value) { return row == 9 ? 0 : -value; })).diagonal ==
        Diagonal::one_sign);

  CHECK(surveyed<C128>(grid_matrix<C128>()).is_hermitian);
  CHECK_FALSE(surveyed<C128>(with_entry(grid_matrix<C128>(), {5, 5, {4, 0.01}})).is_hermitian);
  CHECK_FALSE(surveyed(lattice).annihilates_constants);
  CHECK(surveyed(singular_grid([](Index) { return 0.1; })).annihilates_constants);
}

TEST_CASE("the contrast is that of the coefficients, and not of the boundary conditions", "[distributed]") {
  const auto uniform = [](Index /*line*/) { return 1e11; };
  const GlobalCsr<double> penalized = layered_grid(20, uniform, 1e20);
  const auto fixed = changed(penalized, [](Index row, Index column, double value) {
    return row < 20 ? static_cast<double>(row == column) : value;
  });
  CHECK(surveyed(penalized).contrast < 1);
  CHECK(surveyed(fixed).contrast < 1);
  const double contrast = surveyed(layered_grid(20, [](Index line) { return line < 10 ? 1e7 : 1; }, 1)).contrast;
  CHECK((contrast > 1e6 && contrast < 1e7));
}

TEMPLATE_TEST_CASE("the lengths of rows are right over the whole range", "[distributed]", float, double, C128) {
  using T = TestType;
  const auto scale = [](Index row) {
    return row == 1 ? 0 : std::ldexp(1.0, by_precision<T>(-20, -200) * static_cast<int>(row));
  };
  const auto a =
      changed(grid_matrix<Wide<T>>(0, "5x1"), [&](Index row, Index, Wide<T> value) { return 8 * scale(row) * value; });
  const std::vector<T> lengths = world().concatenate(row_lengths_of(on_devices<T>(a), 3).local_part());
  for (Index row = 0; row < 5; ++row) {
    const double expected = scale(row) * std::sqrt(row % 4 == 0 ? 17 : 18);
    CHECK(magnitude(Wide<T>(lengths[row]) - expected) <= 1e-6 * expected);
  }
}

TEST_CASE("the plan follows from the matrix, and keeps what is named", "[serial]") {
  using enum LinearMethod;
  constexpr MatrixSurvey definite{true, Diagonal::one_sign};
  constexpr MatrixSurvey general{false, Diagonal::one_sign};
  constexpr MatrixSurvey saddle{true, Diagonal::with_zeros};
  constexpr MatrixSurvey mixed{true, Diagonal::mixed};
  CHECK(plan_for(definite) == "cg+amg direct+none cg+amg gmres+amg cg+jacobi minres+jacobi");
  CHECK(plan_for(general, {}, false) == "bicgstab+amg gmres+amg bicgstab+jacobi gmres+jacobi");
  CHECK_THAT(plan_for({false, Diagonal::mixed}), has("bicgstab+amg direct+none"));
  CHECK(plan_for(mixed) == "direct+none minres+jacobi");
  CHECK(plan_for(saddle) == "direct+none minres+jacobi");
  CHECK(plan_for({true, Diagonal::unknown}) == "cg+none minres+none");
  CHECK(plan_for(definite, {gmres}) == "gmres+amg gmres+jacobi");
  CHECK(plan_for(mixed, {automatic, Preconditioning::amg}) == "gmres+amg");
  CHECK(plan_for(saddle, {direct}, false) == "direct+none");

  const auto why_refused = [](MatrixSurvey matrix, Attempt wanted) {
    return refusal([&] { plan_for(matrix, wanted); });
  };
  CHECK_THAT(why_refused(general, {minres}), has("symmetric"));
  CHECK_THAT(why_refused(mixed, {cg}), has("definite"));
  CHECK_THAT(why_refused(mixed, {minres, Preconditioning::amg}), has("definite preconditioner"));
  CHECK_THAT(why_refused(saddle, {gmres, Preconditioning::amg}), has("diagonal"));
  CHECK_THAT(why_refused(saddle, {automatic, Preconditioning::jacobi}), has("diagonal"));
  CHECK_THAT(why_refused(definite, {direct, Preconditioning::amg}), has("no preconditioner"));
  CHECK_THAT(why_refused({}, {direct}), has("entries"));
}

TEST_CASE("auto moves on from a method that fails, and says so", "[distributed]") {
  const GlobalCsr<double> a = grid_matrix(0.5, "30x29");
  const std::vector<double> x = planted_solution<double>(a.cols);
  const auto preconditioner = GENERATE(Preconditioning::automatic, Preconditioning::jacobi);
  const Solved<double> found = solved(a, product(a, x), {.preconditioner = preconditioner, .tolerance = 1e-10});
  CHECK(found.result.stop == LinearStop::solved);
  CHECK(largest_distance(found.x, x) < 1e-5);
  CHECK(found.result.setbacks.at(0).attempt.method == LinearMethod::cg);
  CHECK(found.result.setbacks.at(0).stop == LinearStop::breakdown);
  if (preconditioner == Preconditioning::jacobi) CHECK(found.result.attempt.method == LinearMethod::minres);
}

TEST_CASE("Dirichlet rows of the other sign do not rule out multigrid", "[distributed]") {
  const auto a = changed(grid_matrix(0, "40x30"), [](Index row, Index column, double value) {
    if (std::min(row, column) >= 40) return -value;
    return row == column ? 1.0 : 0.0;
  });
  CHECK(plan_for(surveyed(a)) == "gmres+amg direct+none gmres+amg minres+jacobi");
  CHECK(plan_for(surveyed(a), {LinearMethod::minres}) == "minres+jacobi");
  CHECK_FALSE(surveyed(with_entry(a, {1199, 1199, 4})).is_mixed_by_lone_rows);
  const std::vector<double> x = planted_solution<double>(a.cols);
  const Solved<double> found = solved(a, product(a, x));
  CHECK(found.result.setbacks.empty());
  CHECK(largest_distance(found.x, x) < 1e-5);
}

TEST_CASE("a matrix with zeros on its diagonal is solved", "[linear-systems]") {
  const auto a = changed(
      grid_matrix(), [](Index row, Index column, double value) { return row == column && row % 7 == 0 ? 0 : value; });
  const std::vector<double> x = planted_solution<double>(a.cols);
  const auto method = GENERATE(LinearMethod::automatic, LinearMethod::minres);
  const Solved<double> found = solved(a, product(a, x), {.method = method, .tolerance = 1e-10});
  CHECK(found.result.stop == LinearStop::solved);
  CHECK(largest_distance(found.x, x) < 1e-6);
}

TEST_CASE("long rows do not hide the others", "[linear-systems]") {
  const double penalty = GENERATE(1e5, 1e12, 1e30);
  const bool is_only_on_diagonal = GENERATE(false, true);
  const bool is_homogeneous = GENERATE(false, true);
  const LinearRequest<double> request = each_kind_of_request();
  CAPTURE(penalty, is_only_on_diagonal, is_homogeneous, name_of(request.method));
  const GlobalCsr<double> lattice = grid_matrix();
  const auto a = changed(lattice, [&](Index row, Index column, double value) {
    return row < 17 && (row == column || !is_only_on_diagonal) ? penalty * value : value;
  });
  // The same system with rows of one size has no such pitfall.
  const auto balanced = changed(a, [&](Index row, Index, double value) { return row < 17 ? value / penalty : value; });
  std::vector<double> b = planted_solution<double>(a.cols);
  if (is_homogeneous) std::fill_n(b.begin(), 17, 0);
  const std::vector<double> x = solved(balanced, b, {LinearMethod::gmres, Preconditioning::none, 1e-12}).x;
  for (Index row = 0; row < 17; ++row) b[row] *= penalty;

  const Solved<double> found = solved(a, b, request);
  CHECK(found.result.stop == LinearStop::solved);
  CHECK(found.result.setbacks.empty());
  CHECK(largest_distance(found.x, x) < 1e-5);
}

TEST_CASE("a singular system is solved if and only if it has a solution", "[linear-systems]") {
  const bool is_scaled = GENERATE(false, true);
  const double misfit = GENERATE(0, 1e-6, 1e-4, 1e-2, 1);
  LinearRequest<double> request = each_kind_of_request();
  request.most_iterations = 600;
  CAPTURE(is_scaled, misfit, name_of(request.method));
  const auto scale = [&](Index row) { return is_scaled ? uneven_scale(row) : 1; };
  const GlobalCsr<double> a = singular_grid(scale);
  std::vector<double> b = product(a, planted_solution<double>(a.cols));
  for (Index row = 0; row < a.cols; ++row) b[row] += misfit / scale(row);

  const Solved<double> found = solved(a, b, request);
  CHECK((found.result.stop == LinearStop::solved) == (misfit == 0));
  CHECK(std::ranges::all_of(found.x, is_finite<double>));
  if (misfit == 0) CHECK(largest_distance(product(a, found.x), b) < 1e-6);
  if (misfit > 0 && !is_scaled) CHECK(found.result.stop == LinearStop::inconsistent);
}

TEST_CASE("a first x that is a huge null vector excuses nothing", "[linear-systems]") {
  LinearRequest<double> request = each_kind_of_request();
  request.most_iterations = 600;
  const GlobalCsr<double> a = singular_grid(uneven_scale);
  std::vector<double> b = product(a, planted_solution<double>(a.cols));
  std::vector<double> start(a.cols);
  for (Index row = 0; row < a.cols; ++row) {
    start[row] = 1e12 / uneven_scale(row);
    b[row] += 1e-5 / uneven_scale(row);
  }
  CHECK(solved(a, b, request, start).result.stop != LinearStop::solved);
}

TEST_CASE("rounding excuses a residual only while x has correct digits", "[linear-systems]") {
  // The least eigenvalue is `gap`, and b lies mostly along its vector.
  const double gap = GENERATE(1e-4, 1e-11, 1e-16);
  const auto method = GENERATE(LinearMethod::automatic, LinearMethod::cg, LinearMethod::gmres);
  CAPTURE(gap, name_of(method));
  const auto a = changed(singular_grid(uneven_scale),
                         [&](Index row, Index column, double value) { return value + (row == column ? gap : 0); });
  std::vector<double> b(a.cols);
  for (Index row = 0; row < a.cols; ++row) b[row] = 1 / uneven_scale(row);

  const Solved<double> found =
      solved(a, b, {.method = method, .tolerance = 1e-17, .most_iterations = 2000, .restart = 100});
  CHECK((found.result.stop == LinearStop::solved) == (gap > 1e-15));
  for (double& element : b) element /= gap;
  if (gap > 1e-15) CHECK(largest_distance(found.x, b) < 1e-14 / gap / gap);
}

TEMPLATE_TEST_CASE("a stiff tie is solved only while x has correct digits", "[linear-systems]", float, double) {
  using T = TestType;
  const bool is_too_stiff = GENERATE(false, true);
  const double tie = is_too_stiff ? by_precision<T>(1e8, 1e16) : by_precision<T>(1e4, 1e12);
  const auto a = changed(grid_matrix(0, "50x50"), [&](Index row, Index column, double value) {
    if (std::min(row, column) < 1275 || std::max(row, column) > 1276) return value;
    return row == column ? value + tie : value - tie;
  });
  CHECK((solved<T>(a, std::vector<T>(a.cols, 1)).result.stop == LinearStop::solved) == !is_too_stiff);
}

TEMPLATE_TEST_CASE("stiff layers that float between soft ones find their levels", "[linear-systems]", float, double) {
  using T = TestType;
  constexpr Index side = 64;
  const double stiffness = by_precision<T>(3e3, 1e9) * GENERATE(1, 10);
  const double grounding = GENERATE(1, 1e10);
  const auto conductivity = [&](Index line) { return (line / 8) % 2 == 0 ? stiffness : 1; };
  std::vector<T> b(side * side);
  std::fill_n(b.begin(), side, static_cast<T>(grounding * stiffness));
  const Solved<T> found = solved<T>(layered_grid(side, conductivity, grounding), b);
  CHECK(found.result.stop == LinearStop::solved);

  // Nine soft links lead from one stiff layer to the next, and eight and the tie from the last to the ground.
  const double resistance = 35 + (1 / grounding);
  for (const Index layer : {0, 1, 2, 3}) {
    const double level = 1 - (9 * static_cast<double>(layer) / resistance);
    CHECK(std::abs(found.x[((16 * layer) + 4) * side] - level) < by_precision<T>(0.05, 1e-3));
  }
}

TEMPLATE_TEST_CASE("layers that rounding has cut apart are not solved", "[linear-systems]", float, double) {
  using T = TestType;
  const double stiffness = by_precision<T>(1e7, 1e15) * GENERATE(1, 1000);
  const auto conductivity = [&](Index line) { return (line / 8) % 2 == 0 ? stiffness : 1; };
  const GlobalCsr<double> a = layered_grid(48, conductivity, 1);
  std::vector<T> b(a.cols);
  std::fill_n(b.begin(), 48, static_cast<T>(stiffness));
  const LinearResult result = solved<T>(a, b, {.most_iterations = 600}).result;
  CHECK(result.stop != LinearStop::solved);
  CHECK(result.doubtful_contrast > stiffness / 10);
  CHECK(solved<T>(a, b, {.tolerance = 2 * default_linear_tolerance<T>}).result.stop == LinearStop::solved);
}

TEST_CASE("a Neumann problem is solved if b is in balance within the tolerance", "[linear-systems]") {
  const double stiffness = GENERATE(1e2, 1e4);
  const auto method = GENERATE(LinearMethod::cg, LinearMethod::gmres);
  const GlobalCsr<double> a = layered_grid(48, [&](Index line) { return line / 2 == 10 ? stiffness : 1; }, 0);
  std::vector<double> b = planted_solution<double>(a.cols);
  const double mean = std::reduce(b.begin(), b.end()) / static_cast<double>(a.cols);
  for (double& element : b) element += 3e-9 - mean;  // which is half of the tolerance
  const LinearResult result = solved(a, b, {method}).result;
  CHECK(result.stop == LinearStop::solved);
  CHECK(result.setbacks.empty());
}

TEST_CASE("a Neumann problem with a stiff part is solved", "[linear-systems]") {
  constexpr Index side = 48;
  const double stiffness = GENERATE(1e6, 1e8, 1e10);
  const GlobalCsr<double> a = layered_grid(side, [&](Index line) { return line / 16 == 1 ? stiffness : 1; }, 0);
  std::vector<double> b(a.cols);
  std::fill_n(b.begin(), side, 1);
  std::fill_n(b.rbegin(), side, -1);
  const Solved<double> found = solved(a, b, {LinearMethod::cg});
  CHECK(found.result.stop == LinearStop::solved);
  CHECK(std::abs(found.x.front() - found.x.back() - 32) < 1e-4);  // a unit flux through 32 soft links
}

TEMPLATE_TEST_CASE("rounding does not hide a load on a floating piece", "[linear-systems]", float, double) {
  using T = TestType;
  const bool is_stiff = GENERATE(false, true);
  const double stiffness = is_stiff ? by_precision<T>(1e3, 1e12) : 1;
  const auto a = changed(grid_matrix(0, "50x50"), [&](Index row, Index column, double value) {
    if (std::min(row, column) >= 2) return value;
    if (std::max(row, column) >= 2) return 0.0;
    return row == column ? stiffness : -stiffness;
  });
  std::vector<T> b(a.cols, 1);
  b[0] = static_cast<T>(is_stiff ? 1 : 5e-3);
  b[1] = 0;
  CHECK(solved<T>(a, b, {.most_iterations = 600}).result.stop != LinearStop::solved);
}

TEST_CASE("rounding excuses a small residual of a singular system in f32", "[linear-systems]") {
  const GlobalCsr<double> a = singular_grid([](Index) { return 1; });
  std::vector<float> b(a.cols);
  const Index middle = a.cols / 2;
  for (Index row = 0; row < a.cols; ++row) b[row] = static_cast<float>(row - middle);
  CHECK(solved<float>(a, b, {.tolerance = 1e-6}).result.stop == LinearStop::solved);
}

TEST_CASE("the constant that rounding leaves in a residual does not derail cg", "[linear-systems]") {
  constexpr Index side = 100;
  const GlobalCsr<double> a = layered_grid(side, [](Index /*line*/) { return 1; }, 0);
  const Index ripple = GENERATE(7, 8, 9);
  std::vector<double> forces(a.cols);
  for (Index row = 0; row < a.cols; ++row) {
    const double angle = std::numbers::pi * (static_cast<double>(row % side) + 0.5) / side;
    forces[row] = std::cos(angle) + (0.02 * static_cast<double>(row * row * ripple % 17));
  }
  const double mean = std::reduce(forces.begin(), forces.end()) / static_cast<double>(a.cols);
  std::vector<float> b(a.cols);
  std::ranges::transform(forces, b.begin(), [&](double element) { return static_cast<float>(element - mean); });
  const LinearResult result = solved<float>(a, b, {}).result;
  CHECK(result.stop == LinearStop::solved);
  CHECK(result.iterations <= 20);
  CHECK(result.setbacks.empty());
}

TEMPLATE_TEST_CASE("a Neumann problem is solved from any first x", "[linear-systems]", float, double) {
  using T = TestType;
  constexpr Index side = 150;
  const GlobalCsr<double> a = layered_grid(side, [](Index /*line*/) { return 1; }, 0);
  const double share = GENERATE(0, 0.9);
  const double offset = GENERATE(0, 1e5);
  std::vector<double> x(a.cols);
  std::vector<T> start(a.cols);
  for (Index row = 0; row < a.cols; ++row) {
    x[row] = std::cos(std::numbers::pi * (static_cast<double>(row % side) + 0.5) / side);
    start[row] = static_cast<T>((share * x[row]) + offset);
  }
  const std::vector<double> b = product(a, x);
  const Solved<T> found = solved<T>(a, {b.begin(), b.end()}, {LinearMethod::cg}, start);
  CHECK(found.result.stop == LinearStop::solved);
  CHECK(found.result.setbacks.empty());
  CHECK(largest_distance(std::vector<double>(found.x.begin(), found.x.end()), x) < by_precision<T>(1e-3, 1e-7));
}

TEMPLATE_TEST_CASE("the scale of a system makes no difference", "[linear-systems]", float, double) {
  using T = TestType;
  const int exponent = GENERATE(-1, 1) * by_precision<T>(110, 1000);
  const auto method = GENERATE(LinearMethod::automatic, LinearMethod::direct);
  if (method == LinearMethod::direct && !has_direct_solver()) return;
  const auto a = changed(grid_matrix(), [&](Index, Index, double value) { return std::ldexp(value, exponent); });
  const std::vector<T> x = planted_solution<T>(a.cols);
  const Solved<T> found = solved<T>(a, product(a, x), {method});
  CHECK(found.result.setbacks.empty());
  CHECK(largest_distance(found.x, x) < by_precision<T>(2e-3, 2e-6));
}

TEST_CASE("a first x is used if it helps, and small or empty systems are solved", "[distributed]") {
  const GlobalCsr<double> a = grid_matrix();
  const std::vector<double> x = planted_solution<double>(a.cols);
  CHECK(solved(a, product(a, x), {}, x).result.iterations == 0);
  CHECK(largest_distance(solved(a, product(a, x), {}, std::vector(a.cols, 1e300)).x, x) < 1e-6);
  CHECK(solved(a, std::vector(a.cols, 0.0), {}, x).x == std::vector(a.cols, 0.0));
  CHECK(largest_distance(solved(grid_matrix(0, "1x1"), std::vector{2.0}).x, std::vector{0.5}) < 1e-8);
  CHECK(solved(GlobalCsr<double>{}, std::vector<double>{}).result.stop == LinearStop::solved);
}

TEST_CASE("a map without entries is solved, with a preconditioner that is kept", "[distributed]") {
  const bool is_hermitian = GENERATE(false, true);
  const GlobalCsr<double> a = is_hermitian ? grid_matrix(0, "40x30") : load("gen:convection:11x10x9");
  const std::vector<double> x = planted_solution<double>(a.cols);
  StoredMatrix<double> stored(on_devices(a), Lifetime::kept);
  OperatorMap<double> map(stored.product(Orientation::plain), stored.product(Orientation::plain));
  const Solved<double> plain = solved<double>(map, product(a, x), {.is_hermitian = is_hermitian});
  CHECK(plain.result.attempt.method == (is_hermitian ? LinearMethod::cg : LinearMethod::bicgstab));
  CHECK(largest_distance(plain.x, x) < 1e-5);

  const auto kept = std::make_shared<Preconditioner<double>>(stored, survey_of(stored), Preconditioning::amg);
  const Solved<double> quick =
      solved<double>(map, product(a, x), {.given_preconditioner = kept, .is_hermitian = is_hermitian});
  CHECK(largest_distance(quick.x, x) < 1e-5);
  CHECK(2 * quick.result.iterations < plain.result.iterations);
}

TEST_CASE("rigid-body modes bear no strain, wherever the body lies", "[distributed]") {
  const GlobalCsr<double> a = load("gen:elasticity:4x3x2");
  const Dense nodes = dense(load("gen:elasticity:4x3x2,nodes"));
  std::vector<double> coordinates;
  for (std::size_t node = 0; node < nodes.size() && world().is_root(); ++node) {
    for (int axis = 0; axis < 3; ++axis) coordinates.push_back(1e9 + nodes[node][axis]);
  }
  const Layout rows(world(), Partition::even(a.cols, world().size()));
  const Nodes body = nodes_at(world(), "nodes", coordinates, 3, a.cols, {});
  const std::vector<double> modes = world().concatenate(rigid_body_modes<double>(context(), rows, body).local_part());
  const std::vector<double> forces = product(a, modes, 1, 0, {}, 6);
  std::vector<double> squares(6);
  for (Index i = 0; i < std::ssize(modes); ++i) {
    squares[i % 6] += modes[i] * modes[i];
    if (nodes[i / 18][0] > 1) CHECK(std::abs(forces[i]) < 1e-13);  // away from the clamped face
  }
  CHECK(std::ranges::min(squares) > 5);
  CHECK(std::ranges::max(squares) < 50);
}

}  // namespace dspmv::test
