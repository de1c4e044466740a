#include "dist/matrix/matrix.hpp"
#include "dist/spgemm/plan.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/support.hpp"

namespace dspmv::test {
namespace {

template <Scalar T>
DistributedCsr<T> times(const DistributedCsr<T>& a, const DistributedCsr<T>& b) {
  const FetchedFactors<T> factors(shares_of(std::array{a.share(), b.share()}), {});
  return SpgemmPlan<T>(factors, std::max<Count>(default_cap(*a.context), 5000 * size_of<T>)).form_all();
}

template <WideScalar V>
void check_product_with_vector(Matrix<V> matrix, const GlobalCsr<V>& expected, Random& random) {
  const std::vector<V> x = whole_vector<V>(expected.cols, random);
  Vector<V> y(matrix.context(), matrix.range());
  matrix.apply({matrix.context(), matrix.domain(), part_of(x, matrix.domain().owned())}, y);
  CHECK((y.local_part() == part_of(product(expected, x), matrix.range().owned())));
}

}  // namespace

TEMPLATE_TEST_CASE("the devices transpose a matrix, and find its diagonal", "[distributed]", float, double, C64, C128) {
  const int seed = GENERATE(range(0, 12));
  Random random(seed);
  const GlobalCsr<Wide<TestType>> whole = arbitrary_matrix<Wide<TestType>>(random, 300);
  const DistributedCsr<TestType> a = on_devices<TestType>(whole, seed % 2 == 0 ? Balance::rows : Balance::entries);
  const DistributedCsr<TestType> transpose = transposed_csr(a);
  CHECK((gathered(transpose) == transposed(whole)));
  CHECK((transpose.rows().partition() == a.cols().partition()));
  CHECK(have_same_pattern(transposed_csr(transpose), a));
  CHECK((gathered(transposed_csr(transpose)) == gathered(a)));
  for (const Orientation orientation : {Orientation::plain, Orientation::transposed, Orientation::adjoint}) {
    CHECK((gathered(oriented_csr(a, orientation)) == oriented(whole, orientation)));
  }
  CHECK((gathered(a) == whole));

  std::vector<TestType> diagonal(whole.rows());
  for (const Entry<Wide<TestType>>& entry : entries_of(whole)) {
    if (entry.row == entry.col) diagonal[entry.row] = static_cast<TestType>(entry.value);
  }
  CHECK(diagonal_of(a).local_part() == part_of(diagonal, a.rows().owned()));
}

TEST_CASE("one value or one column tells two matrices apart, on every rank", "[distributed]") {
  const GlobalCsr<double> grid = load("gen:poisson5:9x9");
  GlobalCsr<double> other = grid;
  other.values.back() += 1;
  CHECK(have_same_pattern(on_devices(grid), on_devices(other)));
  ++other.columns[other.starts[80]];
  CHECK_FALSE(have_same_pattern(on_devices(grid), on_devices(other)));
}

TEMPLATE_TEST_CASE("a chain of Galerkin products is right on devices with any room", "[distributed]", double, C128) {
  // With the least, the rows lie in the host's memory, the host sorts, and the products come in batches.
  const Context where = context_with_room(GENERATE(Count{1} << 30U, 400'000, 150'000), context().backend);
  Random random(1);
  GlobalCsr<TestType> expected = whole_matrix<TestType>({2000, 2000}, random, [](Index) { return 6; });
  DistributedCsr<TestType> a = on_devices<TestType>(expected, Balance::entries, where);
  for (const Index coarse : {600, 90}) {
    const GlobalCsr<TestType> prolongation =
        whole_matrix<TestType>({expected.rows(), coarse}, random, [](Index) { return 1; });
    const DistributedCsr<TestType> p = on_devices<TestType>(prolongation, Balance::rows, where);
    a = times(times(oriented_csr(p, Orientation::adjoint), a), p);
    expected = product(product(adjoint(prolongation), expected), prolongation);
    CHECK((gathered(a) == expected));
  }
  check_product_with_vector(Matrix<TestType>(a.share()), expected, random);
  check_product_with_vector(Matrix<TestType>(a.share(), Orientation::transposed), transposed(expected), random);
  check_product_with_vector(Matrix<TestType>(a.share(), Orientation::adjoint), adjoint(expected), random);
  CHECK((gathered(a) == expected));
}

TEST_CASE("a chain of Galerkin products downloads no value", "[distributed]") {
  // Halos go through the hosts unless NCCL carries them, so MPI is watched on one rank alone.
  if (world().size() > 1 && context().transport->name() != "nccl") return;
  const auto traffic_and_values = [](Count per_row) {
    constexpr Index width = 400;
    Random random(1);
    DistributedCsr<double> a =
        on_devices(whole_matrix({width, width}, random, [&](Index) { return per_row; }), Balance::rows);
    GlobalCsr<double> shuffle{width};  // which sends rows to every rank, and keeps each level as dense as the first
    for (Index row = 0; row < width; ++row) {
      shuffle.columns.push_back(row * 7 % width);
      shuffle.values.push_back(1);
      shuffle.starts.push_back(row + 1);
    }
    const auto p = on_devices(shuffle);
    const Count before = device().transferred_bytes();
    for (int level = 0; level < 3; ++level) a = times(times(transposed_csr(p), a), p);
    return std::pair(device().transferred_bytes() - before, a.local.values.bytes());
  };
  // What does cross follows the ghosts, of which there are as many either way, and not the entries.
  const auto [sparse_traffic, sparse_values] = traffic_and_values(100);
  const auto [dense_traffic, dense_values] = traffic_and_values(400);
  CHECK(dense_values > sparse_values);
  CHECK(dense_traffic - sparse_traffic <= (dense_values - sparse_values) / 20);
  if (world().size() == 1) CHECK(dense_traffic < 10'000);
}

}  // namespace dspmv::test
