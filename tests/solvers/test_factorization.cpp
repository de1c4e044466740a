#include <thread>

#include <sys/resource.h>

#include "solvers/direct/factorization.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/support.hpp"

namespace dspmv::test {
namespace {

template <WideScalar V>
GlobalCsr<V> square_matrix(Index rows, const std::vector<Entry<V>>& entries) {
  return assemble<V>(entries, {0, rows}, rows, Repeats::sum);
}

/// Collective. The whole block, on every rank.
template <Scalar T>
std::vector<T> solved(Factorization<T>& inverse, const std::vector<T>& b, int width = 1, Epilogue<T> epilogue = {}) {
  const Range rows = inverse.range().owned();
  const Vector<T> x(context(), inverse.range(), part_of(b, {rows.begin * width, rows.end * width}), width);
  Vector<T> y(context(), inverse.range(), std::vector<T>(rows.size() * width, epilogue.beta == 0 ? NAN : 1), width);
  inverse.apply(x, y, epilogue);
  return world().concatenate(y.local_part());
}

/// Collective. Solves for a known x, and returns the null pivots.
template <Scalar T = double>
Count check_solves(const GlobalCsr<Wide<T>>& a, bool is_hermitian, int width = 1,
                   double bound = sizeof(Real<T>) == 4 ? 1e-4 : 1e-8) {
  Random random(7);
  const std::vector<T> x = whole_vector<T>(a.rows() * width, random);
  const std::vector<T> b = product<T>(a, x, 1, 0, {}, width);
  Factorization<T> inverse(on_devices<T>(a), is_hermitian);
  CHECK(inverse.forecast().fits());
  inverse.factorize();
  const std::vector<T> found = solved(inverse, b, width);
  CHECK((inverse.null_pivots() == 0 ? largest_distance(found, x)
                                    : largest_distance(product<T>(a, found, 1, 0, {}, width), b)) < bound);
  return inverse.null_pivots();
}

/// Collective. Lets this process take only so much more memory meanwhile, if it is the last rank.
void with_memory_limit(Count bytes, const std::function<void()>& work) {
  rlimit usual{};
  getrlimit(RLIMIT_DATA, &usual);
  rlimit tight{rlim_t{1} << 50U, usual.rlim_max};
  if (world().rank() + 1 == world().size()) {
    setrlimit(RLIMIT_DATA, &tight);
    tight.rlim_cur -= unused_process_limit() - bytes;
    setrlimit(RLIMIT_DATA, &tight);
  }
  work();
  setrlimit(RLIMIT_DATA, &usual);
}

}  // namespace

TEMPLATE_TEST_CASE("factors solve for blocks, with any epilogue", "[direct]", float, double, C64, C128) {
  using V = Wide<TestType>;
  Random random(3);
  std::vector<Entry<V>> entries = entries_of(whole_matrix<V>({60, 60}, random, [](Index) { return 4; }));
  for (Index row = 0; row < 60; ++row) entries.push_back({row, row, V(row % 2 == 0 ? 40 : -40)});
  const GlobalCsr<V> a = square_matrix(60, entries);
  CHECK(check_solves<TestType>(a, false, 3) == 0);
  CHECK(check_solves<TestType>(plus_adjoint(a), true) == 0);

  const std::vector<TestType> x = whole_vector<TestType>(60, random);
  const std::vector<TestType> b = product<TestType>(a, x);
  const Epilogue<TestType> epilogue{number<TestType>(2, 1), number<TestType>(-3, 2), number<TestType>(0.5, -1)};
  std::vector<TestType> expected(60);
  for (int i = 0; i < 60; ++i) expected[i] = (epilogue.alpha * x[i]) + epilogue.beta + (epilogue.gamma * b[i]);
  Factorization<TestType> inverse(on_devices<TestType>(a), false);
  CHECK(largest_distance(solved(inverse, b, 1, epilogue), expected) < 1e-4);
}

TEST_CASE("matrices with fewer rows than ranks are factorised", "[direct]") {
  CHECK(check_solves(square_matrix<double>(0, {}), true) == 0);
  CHECK(check_solves(square_matrix<double>(1, {{0, 0, -2}}), true, 2) == 0);
  CHECK(check_solves(square_matrix<double>(2, {{0, 1, 1}, {1, 0, 1}}), GENERATE(false, true)) == 0);
}

TEST_CASE("nested dissection orders a solid, and leaves a dense matrix alone", "[direct]") {
  const GlobalCsr<double> solid = load("gen:poisson7:32x32x32");
  CHECK(check_solves(solid, true) == 0);
  const double flops = Factorization<double>(on_devices(solid), true).forecast().flops;
  CHECK((flops > 3e9 && flops < 6e9));  // minimum degree leaves 9e9

  std::vector<Entry<double>> entries(700 * Index{700});
  for (Index k = 0; k < std::ssize(entries); ++k) entries[k] = {k / 700, k % 700, k % 701 == 0 ? 900.0 : 1.0};
  CHECK(check_solves(square_matrix(700, entries), false) == 0);
}

TEST_CASE("singular systems that have a solution are solved", "[direct]") {
  const bool is_hermitian = GENERATE(false, true);
  CHECK(check_solves(square_matrix<double>(3, {}), is_hermitian) == 3);
  CHECK(check_solves(square_matrix<double>(4, {{0, 0, 2}, {0, 3, 1}, {3, 0, 1}}), is_hermitian) == 2);
  CHECK(check_solves(square_matrix<double>(3, {{0, 1, 1}, {0, 2, 1}, {1, 0, 1}, {2, 0, 1}}), is_hermitian) == 1);

  std::vector<Entry<double>> neumann;
  for (const Entry<double>& entry : entries_of(load("gen:poisson5:40x37"))) {
    neumann.insert(neumann.end(), {entry, {entry.row, entry.row, -entry.value}});
  }
  CHECK(check_solves(square_matrix(1480, neumann), is_hermitian) == 1);
}

TEST_CASE("rows of any scale and order leave no null pivot", "[direct]") {
  const GlobalCsr<double> a = load("gen:poisson5:40x40");
  std::vector<Entry<double>> scaled = entries_of(a);
  std::vector<Entry<double>> scaled_alike = scaled;
  std::vector<Entry<double>> penalized = scaled;
  std::vector<Entry<double>> permuted = scaled;
  const auto scale = [](Index i) { return std::ldexp(1, static_cast<int>(i * 37 % 401) - 200); };
  for (auto& [row, col, value] : scaled) value *= scale(row);
  for (auto& [row, col, value] : scaled_alike) value *= scale(row) * scale(col);
  for (auto& [row, col, value] : penalized) value = row == col && row < 40 ? 1e30 : value;
  for (auto& [row, col, value] : permuted) row = ((row * 677) + 1) % 1600;
  // Unrefined, its error is 3e-9 to 2e-8 on several ranks, by the order in which MUMPS's messages arrive.
  CHECK(check_solves(square_matrix(1600, scaled), false, 1, 1e-6) == 0);
  Factorization<double> inverse(on_devices(square_matrix(1600, scaled_alike)), GENERATE(false, true));
  inverse.factorize();
  CHECK(inverse.null_pivots() == 0);
  CHECK(check_solves(square_matrix(1600, penalized), true) == 0);
  CHECK(check_solves(square_matrix(1600, permuted), false) == 0);
  CHECK(Factorization<double>(on_devices(square_matrix(1600, permuted)), false).forecast().flops < 1e7);
}

TEST_CASE("the workspace grows when pivoting outgrows the forecast", "[direct]") {
  std::vector<Entry<double>> entries = entries_of(load("gen:poisson7:18x18x18,random"));
  for (auto& [row, col, value] : entries) value = row == col ? 2e-4 : value - 1;
  const GlobalCsr<double> a = square_matrix(5832, entries);
  Factorization<double> inverse(on_devices(a), false);
  const double foreseen = inverse.forecast().bytes;
  const std::vector<double> b(a.rows(), 1);
  CHECK(largest_distance(product<double>(a, solved(inverse, b)), b) < 1e-5);
  if (world().size() == 1) CHECK(inverse.forecast().bytes > foreseen);  // several ranks have more to spare
}

TEST_CASE("a factorisation refuses what it cannot hold", "[direct]") {
  const DistributedCsr<double> wide = on_devices(load("gen:uniform:5x9,per_row=2"));
  CHECK_THAT(refusal([&] { const Factorization<double> inverse(wide, false); }), has("square"));

  const DistributedCsr<double> a = on_devices(load("gen:poisson5:30x30"));
  Factorization<double> ordered(a, true);
  with_memory_limit(Count{50} << 20U, [&] {
    CHECK_THAT(refusal([&] { ordered.factorize(); }), has("needs about") && has("memory"));
    Factorization<double> unordered(a, true);
    CHECK(!unordered.forecast().fits());
    CHECK_THAT(refusal([&] { unordered.factorize(); }), has("needs more than"));
  });
  ordered.factorize();
  CHECK(ordered.bytes() > 0);
}

TEST_CASE("ranks may destroy factorisations in any order, and on any thread", "[direct]") {
  const GlobalCsr<double> a = load("gen:poisson5:9x8");
  std::array<std::unique_ptr<Factorization<double>>, 3> inverses;
  for (auto& inverse : inverses) {
    inverse = std::make_unique<Factorization<double>>(on_devices(a), true);
    inverse->factorize();
  }
  std::thread([&] { inverses[world().rank() % 2].reset(); }).join();
  CHECK(check_solves(a, true) == 0);
  inverses[1 - (world().rank() % 2)].reset();
  CHECK(check_solves(a, false) == 0);
  const std::vector<double> b(72, 1);
  CHECK(largest_distance(product<double>(a, solved(*inverses[2], b)), b) < 1e-12);
}

}  // namespace dspmv::test
