#include "dist/matrix/matrix.hpp"
#include "dist/spgemm/evaluate.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/support.hpp"

namespace dspmv::test {
namespace {

constexpr Count plenty = Count{1} << 30U;
constexpr Count staging_bytes = 30'000;  // so that most fetches take several rounds

template <Scalar T = double>
SparseProduct<T> prepare(std::initializer_list<const DistributedRows*> factors, Balance balance = Balance::entries,
                         const Context& where = context()) {
  PhaseClock clock;
  return {where, factors, {balance, SumOrder::fixed, staging_bytes}, clock};
}

template <Scalar T>
GlobalCsr streamed(const SparseProduct<T>& product, const Schedule& schedule) {
  DistributedRows c{product.partition(), {product.shape().cols}};
  evaluate(product, schedule, [&](Range rows, const GlobalCsr& piece) {
    CHECK(rows.begin == product.owned().begin + c.local.rows());
    append_rows(c.local, piece, {0, rows.size()});
  });
  CHECK(c.local.starts == schedule.starts);
  return gathered(c);
}

GlobalCsr random_rows(Shape shape, Count longest, Random& random) {
  return whole_matrix(shape, random, [&](Index /*row*/) { return random.below(longest + 1); });
}

}  // namespace

TEMPLATE_TEST_CASE("a sparse product has the same bits on any number of ranks", "[distributed]", float, double) {
  const int seed = GENERATE(range(0, 12));
  Random random(seed);
  GlobalCsr a = arbitrary_matrix(random, 200);
  GlobalCsr b = random_rows({a.cols, random.below(300)}, 15, random);
  roughen(a, random);
  roughen(b, random);
  const Balance balance = seed % 3 == 0 ? Balance::rows : Balance::entries;
  const DistributedRows left = spread(a, balance);
  const DistributedRows right = spread(b, balance);
  const SparseProduct<TestType> c = prepare<TestType>({&left, &right}, balance);
  const Schedule schedule = c.schedule(plenty);
  CHECK((streamed(c, schedule) == product<TestType>(a, b)));
  CHECK(world().sum(schedule.products) == products_in(a, b));
}

TEST_CASE("a product is the operand of another, and of a product with a vector", "[distributed]") {
  Random random(GENERATE(1, 2));
  const GlobalCsr a = random_rows({150, 150}, 6, random);
  const GlobalCsr p = random_rows({150, 40}, 3, random);
  const DistributedRows fine = spread(a);
  const DistributedRows prolong = spread(p);
  const DistributedRows restriction = transpose(world(), prolong, Balance::entries);
  const DistributedRows square = multiply<double>(context(), {&fine, &fine});
  const DistributedRows coarse = multiply<double>(context(), {&restriction, &square, &prolong});
  const GlobalCsr expected = product(product(transposed(p), product(a, a)), p);
  CHECK((gathered(coarse) == expected));

  PhaseClock clock;
  Matrix<double> matrix(context(), split<double>(world(), coarse), Orientation::plain, Format::automatic, clock);
  const std::vector<double> x = whole_vector<double>(40, random);
  Vector<double> y(context(), matrix.range());
  matrix.apply({context(), matrix.domain(), part_of(x, matrix.domain().owned())}, y);
  CHECK((y.local_part() == part_of(product(expected, x), matrix.range().owned())));
}

TEST_CASE("batches stay under the cap, intermediate products included", "[distributed]") {
  const bool is_triple = GENERATE(false, true);
  constexpr Count cap = 90'000;
  Random random(4);
  const GlobalCsr a = random_rows({1200, 1200}, 12, random);
  const DistributedRows rows = spread(a);
  const SparseProduct<double> c = is_triple ? prepare({&rows, &rows, &rows}) : prepare({&rows, &rows});
  const Count peak = context().device->peak_during([&] {
    const Schedule schedule = c.schedule(cap);
    CHECK(schedule.batches.size() > 1);
    CHECK((streamed(c, schedule) == (is_triple ? product(product(a, a), a) : product(a, a))));
  });
  CHECK(peak <= cap);
  CHECK(peak > cap / 2);
}

TEST_CASE("the cap that a refusal asks for is enough, and a count needs no room for the result", "[distributed]") {
  Random random(5);
  const DistributedRows a = spread({1, {0, 0, 1, 1}, {0}, {2}});
  const DistributedRows b = spread(whole_matrix({1, 5000}, random, [](Index /*row*/) { return 50'000; }));
  const SparseProduct<double> c = prepare({&a, &b});
  std::string message = refusal([&] { static_cast<void>(c.schedule(70'000)); });
  CHECK_THAT(message, has("row 1 of the product") && has("70,000"));
  std::erase(message, ',');
  const Count needed = std::stoll(message.substr(message.find("needs ") + 6));
  CHECK(context().device->peak_during([&] { evaluate(c, c.schedule(needed)); }) <= needed);
  CHECK_FALSE(refusal([&] { static_cast<void>(c.schedule(needed - 1)); }).empty());
  CHECK(world().sum(c.schedule(70'000, Goal::count).starts.back()) == world().sum(b.local.entries()));
}

TEST_CASE("a refusal advises a higher cap only if the device has the room", "[distributed]") {
  Random random(5);
  const DistributedRows a = spread({1, {0, 1}, {0}, {2}});
  const DistributedRows b = spread(whole_matrix({1, 5000}, random, [](Index /*row*/) { return 50'000; }));
  const auto advice_with = [&](Count capacity) {
    const Context small = context_with_room(capacity);
    const SparseProduct<double> c = prepare({&a, &b}, Balance::entries, small);
    return refusal([&] { static_cast<void>(c.schedule(70'000)); });
  };
  CHECK_THAT(advice_with(plenty), has("allow more with --memory"));
  CHECK_THAT(advice_with(150'000), has("use more GPUs"));
}

TEST_CASE("fetching holds no more than its staging beside the factors", "[distributed]") {
  Random random(8);
  const GlobalCsr b = random_rows({300, 5000}, 200, random);
  const GlobalCsr a = whole_matrix({8, 300}, random, [](Index /*row*/) { return 600; });
  const DistributedRows left = spread(a);
  const DistributedRows right = spread(b);
  Count factor_bytes = 0;
  const Count peak = context().device->peak_during([&] {
    const SparseProduct<float> c = prepare<float>({&left, &right});
    factor_bytes = c.factor(0).bytes() + c.factor(1).bytes();
  });
  CHECK(peak <= factor_bytes + staging_bytes);
  const SparseProduct<float> c = prepare<float>({&left, &right});
  CHECK((streamed(c, c.schedule(plenty)) == product(a, b)));
}

TEST_CASE("a rank fetches only the rows that it needs", "[distributed]") {
  const DistributedRows a = spread(load("gen:poisson5:10x24"), Balance::rows);
  // Across each cut, a line of the grid travels each way: ten rows of five entries, less the two at its ends.
  CHECK(world().sum(prepare({&a, &a}, Balance::rows).fetched_entries()) == Count{2} * 48 * (world().size() - 1));
}

TEST_CASE("rows are balanced by products, not by entries", "[distributed]") {
  constexpr Index size = 400;
  GlobalCsr identity{size};
  for (Index row = 0; row < size; ++row) append_rows(identity, {size, {0, 1}, {row}, {1}}, {0, 1});
  Random random(6);
  const DistributedRows a = spread(identity);
  const DistributedRows b =
      spread(whole_matrix({size, 100'000}, random, [](Index row) { return row < 100 ? 200 : 1; }));
  const Count products = prepare({&a, &b}).schedule(plenty).products;
  CHECK(world().max(products) <= world().sum(products) / world().size() + 500);
}

TEST_CASE("a result may have more columns than 32 bits can number", "[distributed]") {
  Random random(7);
  const GlobalCsr a = random_rows({60, 50}, 20, random);
  const GlobalCsr b = random_rows({50, Index{1} << 45U}, 30, random);
  const DistributedRows left = spread(a);
  const DistributedRows right = spread(b);
  CHECK((gathered(multiply<double>(context(), {&left, &right})) == product(a, b)));
  CHECK_THAT(refusal([&] { multiply<double>(context(), {&left, &left}); }), has("50 columns do not match 60 rows"));
}

}  // namespace dspmv::test
