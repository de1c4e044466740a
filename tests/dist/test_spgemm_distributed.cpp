#include "dist/spgemm/evaluate.hpp"
#include "dist/spgemm/upload_factors.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/support.hpp"

namespace dspmv::test {
namespace {

constexpr Count plenty = Count{1} << 30U;
constexpr Count staging_bytes = 30'000;  // so that most fetches take several rounds

template <Scalar T = double>
FetchedFactors<T> prepare(std::initializer_list<const DistributedRows<Wide<T>>*> factors,
                          Balance balance = Balance::entries, const Context& where = context()) {
  PhaseClock clock;
  return upload_factors<T>(where, factors, balance, {SumOrder::fixed, staging_bytes}, clock);
}

template <Scalar T>
GlobalCsr<Wide<T>> streamed(SpgemmPlan<T>& plan) {
  const Distribution& result = *plan.factors().result();
  DistributedRows<Wide<T>> c{result.rows().partition(), {result.shape().cols}};
  evaluate(plan, [&](Range rows, const GlobalCsr<Wide<T>>& piece) {
    CHECK(rows.begin == result.rows().owned().begin + c.local.rows());
    append_rows(c.local, piece, {0, rows.size()});
  });
  CHECK(c.local.starts == plan.starts());
  return gathered(c);
}

template <WideScalar V = double>
GlobalCsr<V> random_rows(Shape shape, Count longest, Random& random) {
  return whole_matrix<V>(shape, random, [&](Index /*row*/) { return random.below(longest + 1); });
}

}  // namespace

TEMPLATE_TEST_CASE("a sparse product has the same bits on any number of ranks", "[distributed]", float, double) {
  const int seed = GENERATE(range(0, 12));
  Random random(seed);
  GlobalCsr<double> a = arbitrary_matrix(random, 200);
  GlobalCsr<double> b = random_rows({a.cols, random.below(300)}, 15, random);
  roughen(a, random);
  roughen(b, random);
  const Balance balance = seed % 3 == 0 ? Balance::rows : Balance::entries;
  const DistributedRows<double> left = spread(a, balance);
  const DistributedRows<double> right = spread(b, balance);
  const FetchedFactors<TestType> c = prepare<TestType>({&left, &right}, balance);
  SpgemmPlan plan(c, plenty);
  CHECK((streamed(plan) == product<TestType>(a, b)));
  CHECK(world().sum(plan.products()) == products_in(a, b));
}

TEMPLATE_TEST_CASE("a complex product is exact, whole or in batches", "[distributed]", C64, C128) {
  const Count cap = GENERATE(as<Count>(), plenty, 90'000);
  Random random(2);
  const GlobalCsr<C128> a = random_rows<C128>({900, 900}, 6, random);
  const GlobalCsr<C128> p = random_rows<C128>({900, 240}, 3, random);
  const DistributedRows<C128> middle = spread(a);
  const DistributedRows<C128> right = spread(p);
  const DistributedRows<C128> left = dspmv::adjoint(world(), right, Balance::entries);
  const FetchedFactors<TestType> c = prepare<TestType>({&left, &middle, &right});
  const Count peak = context().device->peak_during([&] {
    SpgemmPlan plan(c, cap);
    CHECK((streamed(plan) == product(product(adjoint(p), a), p)));
  });
  CHECK(peak <= cap);
}

TEST_CASE("a plan serves new values on the same patterns, whole or in batches", "[distributed]") {
  const Count cap = GENERATE(as<Count>(), plenty, 40'000);
  const bool is_used_first = GENERATE(false, true);
  Random random(1);
  GlobalCsr<double> a = random_rows({900, 900}, 6, random);
  GlobalCsr<double> p = random_rows({900, 240}, 3, random);
  const auto galerkin = [&] {
    return std::array{on_devices(transposed(p)), on_devices(a), on_devices(p, Balance::rows)};
  };
  const auto expected = [&] { return product(product(transposed(p), a), p); };
  FetchedFactors<double> factors(shares_of(galerkin()), {SumOrder::fixed, staging_bytes / 10});
  SpgemmPlan plan(factors, cap);
  CHECK((world().max(plan.batches().size()) == 1) == (cap == plenty));
  CHECK(world().sum(plan.products()) == products_in(transposed(p), a) + products_in(product(transposed(p), a), p));
  if (is_used_first) CHECK((gathered(plan.form_all()) == expected()));
  roughen(a, random);
  for (double& value : p.values) value += 1;
  factors.set_values(galerkin());
  CHECK((gathered(plan.form_all()) == expected()));
}

TEST_CASE("batches stay under the cap, intermediate products included", "[distributed]") {
  const bool is_triple = GENERATE(false, true);
  const Goal goal = GENERATE(Goal::form, Goal::overlap);
  constexpr Count cap = 90'000;
  Random random(4);
  const GlobalCsr<double> a = random_rows({1200, 1200}, 12, random);
  const DistributedRows<double> rows = spread(a);
  const FetchedFactors<double> c = is_triple ? prepare({&rows, &rows, &rows}) : prepare({&rows, &rows});
  const Count peak = context().device->peak_during([&] {
    SpgemmPlan plan(c, cap, goal);
    CHECK(plan.batches().size() > 1);
    CHECK(plan.overlaps() == (goal == Goal::overlap));
    CHECK((streamed(plan) == (is_triple ? product(product(a, a), a) : product(a, a))));
  });
  CHECK(peak <= cap);
  CHECK(peak > cap / 2);
}

TEST_CASE("the next batch is under way before the first is handed on", "[distributed]") {
  Random random(4);
  const DistributedRows<double> a = spread(random_rows({2400, 2400}, 12, random));
  const FetchedFactors<double> c = prepare({&a, &a});
  SpgemmPlan plan(c, 90'000, Goal::overlap);
  const Count room = context().device->room();
  std::vector<Count> held;
  evaluate(plan, [&](Range /*rows*/, const GlobalCsr<double>& /*piece*/) {
    held.push_back(room - context().device->room());
  });
  CHECK(held.front() >= plan.starts()[plan.batches().at(1).end] * entry_bytes<double>);
}

TEST_CASE("the cap that a refusal asks for is enough, and a count needs no room for the result", "[distributed]") {
  Random random(5);
  const DistributedRows<double> a = spread<double>({1, {0, 0, 1, 1}, {0}, {2}});
  const DistributedRows<double> b = spread(whole_matrix({1, 5000}, random, [](Index /*row*/) { return 50'000; }));
  const FetchedFactors<double> c = prepare({&a, &b});
  std::string message = refusal([&] { static_cast<void>(SpgemmPlan(c, 70'000)); });
  CHECK_THAT(message, has("row 1 of the product") && has("70,000"));
  std::erase(message, ',');
  const Count needed = std::stoll(message.substr(message.find("needs ") + 6));
  CHECK(context().device->peak_during([&] {
    SpgemmPlan plan(c, needed, Goal::overlap);
    evaluate(plan);
  }) <= needed);
  CHECK_FALSE(refusal([&] { static_cast<void>(SpgemmPlan(c, needed - 1)); }).empty());
  CHECK(world().sum(SpgemmPlan(c, 70'000, Goal::count).entries()) == world().sum(b.local.entries()));
}

TEST_CASE("a refusal advises a higher cap only if the device has the room", "[distributed]") {
  Random random(5);
  const DistributedRows<double> a = spread<double>({1, {0, 1}, {0}, {2}});
  const DistributedRows<double> b = spread(whole_matrix({1, 5000}, random, [](Index /*row*/) { return 50'000; }));
  const auto advice_with = [&](Count capacity) {
    const Context small = context_with_room(capacity);
    const FetchedFactors<double> c = prepare({&a, &b}, Balance::entries, small);
    return refusal([&] { static_cast<void>(SpgemmPlan(c, 70'000)); });
  };
  CHECK_THAT(advice_with(plenty), has("allow more with --memory"));
  CHECK_THAT(advice_with(100'000), has("use more GPUs"));
}

TEST_CASE("fetching values holds no more than its staging beside them", "[distributed]") {
  Random random(8);
  const GlobalCsr<double> b = random_rows({300, 5000}, 200, random);
  const GlobalCsr<double> a = whole_matrix({8, 300}, random, [](Index /*row*/) { return 600; });
  const std::array operands{on_devices<float>(a), on_devices<float>(b)};
  FetchedFactors<float> c(shares_of(operands), {SumOrder::fixed, staging_bytes});
  CHECK(device().peak_during([&] { c.set_values(operands); }) <= c[1].values.bytes() + staging_bytes);
  CHECK((gathered(SpgemmPlan(c, plenty).form_all()) == product(a, b)));
}

TEST_CASE("a rank fetches only the rows that it needs", "[distributed]") {
  const DistributedRows<double> a = spread(load("gen:poisson5:10x24"), Balance::rows);
  // Across each cut, a line of the grid travels each way: ten rows of five entries, less the two at its ends.
  CHECK(world().sum(prepare({&a, &a}, Balance::rows).fetched_entries()) == Count{2} * 48 * (world().size() - 1));
}

TEST_CASE("rows are balanced by products, not by entries", "[distributed]") {
  constexpr Index size = 400;
  GlobalCsr<double> identity{size};
  for (Index row = 0; row < size; ++row) append_rows(identity, {size, {0, 1}, {row}, {1}}, {0, 1});
  Random random(6);
  const DistributedRows<double> a = spread(identity);
  const DistributedRows<double> b =
      spread(whole_matrix({size, 100'000}, random, [](Index row) { return row < 100 ? 200 : 1; }));
  const FetchedFactors<double> factors = prepare({&a, &b});
  const Count products = SpgemmPlan(factors, plenty).products();
  CHECK(world().max(products) <= world().sum(products) / world().size() + 500);
}

TEST_CASE("a result may have more columns than 32 bits can number", "[distributed]") {
  Random random(7);
  const GlobalCsr<double> a = random_rows({60, 50}, 20, random);
  const GlobalCsr<double> b = random_rows({50, Index{1} << 45U}, 30, random);
  const DistributedRows<double> left = spread(a);
  const DistributedRows<double> right = spread(b);
  const FetchedFactors<double> factors = prepare({&left, &right});
  SpgemmPlan plan(factors, plenty);
  CHECK((streamed(plan) == product(a, b)));
  CHECK((gathered(plan.form_all()) == product(a, b)));
}

}  // namespace dspmv::test
