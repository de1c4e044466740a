// lsqr without a tolerance: status 0 must mean that x is right.

#include <Eigen/QR>

#include "tests/support/catch.hpp"
#include "tests/support/commands.hpp"
#include "tests/support/file_makers.hpp"

namespace dspmv::test {
namespace {

#ifdef __SANITIZE_ADDRESS__
constexpr int problem_step = 11;  // a sanitized solve takes many times as long
#else
constexpr int problem_step = 1;
#endif

using WideMatrix = Eigen::MatrixX<long double>;

struct Problem {
  Eigen::MatrixXd a;
  Eigen::VectorXd b;
  Eigen::VectorXd x{};
};

Eigen::MatrixXd gaussian(Index rows, Index cols, Random& random) {
  Eigen::MatrixXd a(rows, cols);
  for (double& element : a.reshaped()) element = random.normal();
  return a;
}

/// The first columns of the orthogonal factor.
WideMatrix basis_of(const WideMatrix& a) {
  return a.householderQr().householderQ() * WideMatrix::Identity(a.rows(), a.cols());
}

/// The best x among the combinations of these orthonormal `directions`, in more digits than the solver has.
Eigen::VectorXd solution_of(const Problem& problem, const WideMatrix& directions) {
  const WideMatrix reduced = problem.a.cast<long double>() * directions;
  return (directions * reduced.householderQr().solve(WideMatrix(problem.b.cast<long double>()))).cast<double>();
}

Problem solved(Problem problem) {
  problem.x = solution_of(problem, WideMatrix::Identity(problem.a.cols(), problem.a.cols()));
  return problem;
}

enum class Flaw : std::uint8_t { graded, outlier, columns, rows, deficient };

/// Its condition is about 10^digits, without the zeros of a deficient one, and its entries are numbers of type T.
template <Scalar T>
Problem random_problem(Flaw flaw, double digits, Random& random) {
  const Index size = 10 + random.below(30);
  const Index form = random.below(flaw == Flaw::columns ? 2 : 3);
  const Shape shape{form == 1 ? 3 * size : size, form == 2 ? 2 * size : size};
  const Index rank = flaw == Flaw::deficient ? size / 2 : size;
  const auto grades = [&](Index count) -> Eigen::VectorXd {
    return Eigen::pow(10.0, Eigen::ArrayXd::LinSpaced(count, 0, -digits));
  };
  Eigen::VectorXd values = Eigen::VectorXd::LinSpaced(rank, 1, 0.5);
  if (flaw == Flaw::graded || flaw == Flaw::deficient) values = grades(rank);
  if (flaw == Flaw::outlier) values[rank - 1] = std::pow(10, -digits);
  const WideMatrix u = basis_of(gaussian(shape.rows, rank, random).cast<long double>());
  const WideMatrix v = basis_of(gaussian(shape.cols, rank, random).cast<long double>());

  Problem problem{(u * values.cast<long double>().asDiagonal() * v.transpose()).cast<double>(), {}};
  Eigen::VectorXd x = gaussian(shape.cols, 1, random);
  if (flaw == Flaw::rows) problem.a.topRows(3) *= std::pow(10, digits) / 2;
  if (flaw == Flaw::columns) {
    problem.a *= (2 * grades(shape.cols)).cwiseMin(1).asDiagonal();
    x.array() /= grades(shape.cols).array();
  }
  problem.b = problem.a * x + (random.below(2) == 0 ? 0 : 0.1) * gaussian(shape.rows, 1, random);
  problem.a = problem.a.cast<T>().template cast<double>();
  problem.b = problem.b.cast<T>().template cast<double>();
  if (flaw != Flaw::deficient && shape.rows >= shape.cols) return solved(problem);
  problem.x = solution_of(problem, flaw == Flaw::deficient ? v : basis_of(problem.a.transpose().cast<long double>()));
  return problem;
}

/// A factor for a row or a column, which rounds nothing and changes no condition: 1, or else 1 + i times a power of i.
template <WideScalar V>
V exact_phase(Index place) {
  if (!is_complex<V>) return 1;
  const Index quarters = Random(place).below(4);
  return number<V>(quarters < 2 ? 1 : -1, quarters % 2 == 0 ? 1 : -1);
}

/// With `must_succeed` false, status 4 will do. Returns the run. If V is complex, rows and columns get phases.
template <WideScalar V = double>
Outcome check_solution(const Problem& problem, bool must_succeed, const Command& options = {}) {
  const Folder folder;
  std::vector<Entry<V>> entries;
  std::vector<Entry<V>> b;
  for (Index i = 0; i < problem.a.rows(); ++i) {
    for (Index j = 0; j < problem.a.cols(); ++j) {
      if (problem.a(i, j) != 0) entries.push_back({i, j, exact_phase<V>(i) * exact_phase<V>(j) * problem.a(i, j)});
    }
    b.push_back({i, 0, exact_phase<V>(i) * problem.b[i]});
  }
  const Command command{"lsqr",
                        folder.write("a.mtx", matrix_market_text({problem.a.rows(), problem.a.cols()}, entries)),
                        folder.write("b.mtx", matrix_market_text({problem.a.rows(), 1}, b)), "-o", folder / "x.h5"};
  Outcome outcome = run(folder, with(command, options));
  CAPTURE(outcome.err);
  if (must_succeed || outcome.exit != 4) {
    REQUIRE(outcome.exit == 0);
    CHECK_THAT(outcome.out, has("passed: the norms, and optimality in each row and column"));
    std::vector<V> x = load_vector<V>(folder / "x.h5", problem.x.size());
    for (Index j = 0; j < std::ssize(x); ++j) x[j] *= exact_phase<V>(j);
    CHECK(largest_distance(x, std::vector<double>(problem.x.begin(), problem.x.end())) <=
          1e-2 * problem.x.cwiseAbs().maxCoeff());
  }
  return outcome;
}

/// Up to a condition of 10^most_digits. One under 10^easy_digits must be solved.
template <Scalar T>
void check_random(int seed, double most_digits, double easy_digits) {
  Random random(seed);
  const auto flaw = static_cast<Flaw>(seed % 5);
  const double digits = 0.5 + ((most_digits - 0.5) * random.uniform());
  CAPTURE(seed, flaw, digits);
  check_solution<Wide<T>>(random_problem<Real<T>>(flaw, digits, random), digits <= easy_digits,
                          {"--precision", std::string(precision_name<T>), "--max-iterations", "5000"});
}

Problem line_against_unix_time(double seconds) {
  Random random(1);
  const Eigen::VectorXd times = Eigen::VectorXd::LinSpaced(200, 0, 1);
  Problem problem{Eigen::MatrixXd::Ones(200, 2), 2 * times + gaussian(200, 1, random)};
  problem.a.col(1) = 1.7e9 + (seconds * times.array());
  return solved(problem);
}

/// Poisson's equation on a chain, whose ends are held at 1.
Problem chain_with_penalty(double penalty) {
  constexpr Index length = 30;
  Problem problem{2 * Eigen::MatrixXd::Identity(length, length), Eigen::VectorXd::Ones(length)};
  problem.a.diagonal(1).setConstant(-1);
  problem.a.diagonal(-1).setConstant(-1);
  for (const Index end : {Index{0}, length - 1}) problem.a(end, end) = problem.b[end] = penalty;
  problem.x =
      Eigen::VectorXd::NullaryExpr(length, [](Index i) { return 1 + static_cast<double>(i * (length - 1 - i)) / 2; });
  return problem;
}

/// A beam of cubic elements, with a load at its free end.
Problem cantilever(Index elements) {
  const double h = 1.0 / static_cast<double>(elements);
  const Eigen::Matrix4d element{{12, 6 * h, -12, 6 * h},
                                {6 * h, 4 * h * h, -6 * h, 2 * h * h},
                                {-12, -6 * h, 12, -6 * h},
                                {6 * h, 2 * h * h, -6 * h, 4 * h * h}};
  const Index size = 2 * elements;
  Eigen::MatrixXd stiffness = Eigen::MatrixXd::Zero(size + 2, size + 2);
  for (Index i = 0; i < size; i += 2) stiffness.block<4, 4>(i, i) += element / (h * h * h);
  return solved({stiffness.bottomRightCorner(size, size), Eigen::VectorXd::Unit(size, size - 2)});
}

}  // namespace

TEST_CASE("lsqr is never wrong in 500 random problems, and solves the easy ones", "[least-squares]") {
  check_random<double>(GENERATE(range(0, 500, problem_step)), 11, 4);
}

TEST_CASE("nor is it in 150 in f32", "[least-squares]") {
  check_random<float>(GENERATE(range(500, 650, problem_step)), 4.5, 2.5);
}

TEST_CASE("nor in 100 complex ones", "[least-squares]") {
  const int seed = GENERATE(range(700, 800, problem_step));
  seed < 770 ? check_random<C128>(seed, 11, 4) : check_random<C64>(seed, 4.5, 2.5);
}

TEST_CASE("random least-squares problems on any number of ranks", "[jobs]") {
  check_random<double>(GENERATE(range(650, 655)), 4, 4);
}

TEST_CASE("a straight line against Unix time is right, with or without help", "[least-squares]") {
  check_solution(line_against_unix_time(1e7), true);
  const Problem hard = line_against_unix_time(100);
  check_refused(check_solution(hard, false), "--scale-columns", 4);
  check_solution(hard, true, {"--scale-columns"});
}

TEST_CASE("a penalty does not hide the other rows", "[least-squares]") {
  const Command options = GENERATE(Command{}, Command{"--scale-columns"});
  check_solution(chain_with_penalty(1e8), true, options);
  check_solution(chain_with_penalty(1e14), false, options);
  check_refused(check_solution(chain_with_penalty(1e30), false, options), "differ too much in scale", 4);
}

TEST_CASE("heavy rows that contradict each other do not drown the light ones", "[least-squares]") {
  const double weight = GENERATE(1e3, 1e6, 3e7, 1e8, 3e8, 1e9, 1e12);
  CAPTURE(weight);
  const Eigen::MatrixXd a{{weight, weight}, {weight, weight}, {1, 0}, {0, 1}};
  check_solution({a, Eigen::Vector4d{weight, 1.1 * weight, 1, 0}, Eigen::Vector2d{1.025, 0.025}}, weight <= 1e6);
}

TEST_CASE("a chain that hangs on a weak spring sags as far as it should", "[least-squares]") {
  const double spring = GENERATE(1e-6, 1e-9, 1e-11);
  CAPTURE(spring);
  Problem problem = chain_with_penalty(1);
  problem.a(0, 0) += spring;
  check_solution(solved(problem), spring >= 1e-9);
}

TEST_CASE("the check passes a long row of equal entries", "[least-squares]") {
  constexpr Index length = 10'000;
  check_solution({Eigen::MatrixXd::Constant(1, length, 0.1), Eigen::VectorXd::Ones(1),
                  Eigen::VectorXd::Constant(length, 10.0 / length)},
                 true);
}

TEST_CASE("a row that underflows beside the largest is not taken for an empty one", "[least-squares]") {
  const Eigen::Vector2d diagonal{1e200, 1e-200};
  CHECK(check_solution({diagonal.asDiagonal(), Eigen::Vector2d{1, 1}, diagonal.cwiseInverse()}, false).exit == 4);
}

TEST_CASE("a cantilever bends as far as it should, or rounding is named", "[least-squares]") {
  check_solution(cantilever(30), true);
  check_refused(check_solution(cantilever(20), false, {"--precision", "f32"}), "--precision f64", 4);
}

TEST_CASE("a b of which A can fit nothing gives 0, and so does weak damping from any start", "[least-squares]") {
  Random random(1);
  const WideMatrix q = basis_of(gaussian(20, 6, random).cast<long double>());
  const Folder folder;
  std::vector<Entry<double>> entries(100);
  for (Index k = 0; k < 100; ++k) entries[k] = {k / 5, k % 5, static_cast<double>(q(k / 5, k % 5))};
  const Eigen::VectorXd b = q.col(5).cast<double>();
  const Command command{"lsqr", folder.write("a.mtx", matrix_market_text({20, 6}, entries)),
                        folder.write("b.vec", binary_vector<double>({b.begin(), b.end()})), "-o", folder / "x.h5"};
  const Command options = GENERATE(Command{}, Command{"--damp", "1e-7", "--x0", "ones"});
  CHECK(run(folder, with(command, options)).err.empty());
  check_close(load_vector(folder / "x.h5", 6), std::vector<double>(6), 1e-14);
}

TEST_CASE("weak damping leaves the shortest x of a deficient problem", "[least-squares]") {
  Random random(GENERATE(1, 2, 3));
  Problem problem = random_problem<double>(Flaw::deficient, 0.5, random);
  check_solution(problem, true, {"--damp", "1e-8"});
}

TEST_CASE("a well-conditioned problem takes at most twice the steps to a tolerance of 1e-8", "[least-squares]") {
  const Folder folder;
  const Command command = GENERATE(Command{"lsqr", "gen:uniform:16000x2000,per_row=12", "ones"},
                                   Command{"lsqr", "gen:uniform:500x3000,per_row=12", "random"},
                                   Command{"lsqr", "gen:poisson5:40x30", "ones", "--damp", "1"},
                                   Command{"lsqr", "gen:poisson7:12x12x12", "random"});
  const auto steps = [&](const Command& options) {
    return run(folder, with(command, options)).report["result"]["iterations"].get<Count>();
  };
  CHECK(steps({}) <= 2 * steps({"--tol", "1e-8"}));
}

TEST_CASE("a tolerance keeps its meaning, and a condition that has not been seen is not printed", "[least-squares]") {
  const Folder folder;
  const std::string a = folder.write("a.mtx", matrix_market_text({2, 2}, {{0, 0, 1}, {1, 1, 1e-10}}));
  const Command command{"lsqr", a, folder.write("b.vec", binary_vector<double>({1, 1e-10}))};
  const Outcome hasty = run(folder, with(command, {"--tol", "1e-8"}));
  CHECK((hasty.exit == 0 && hasty.report["result"]["iterations"] == 1));
  CHECK(hasty.report["result"]["condition"].is_null());
  CHECK_THAT(hasty.out, !has("condition"));
  const Json result = run(folder, command).report["result"];
  CHECK(result["condition"] >= 0.9e10);
  CHECK(result["error"] < 1e-4);
}

}  // namespace dspmv::test
