#include <set>

#include "dist/matrix/matrix.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/support.hpp"

namespace dspmv::test {

TEST_CASE("an even partition has an owner for everything, past 32 bits too", "[host]") {
  const Partition few = Partition::even(2, 4);
  CHECK(few == Partition({0, 1, 2, 2, 2}));
  CHECK(few.owner(1) == 1);
  CHECK(Partition({0, 0, 3, 3, 5}).owner(3) == 3);
  CHECK(Partition::even(9'000'000'000, 3).owner(6'000'000'000) == 2);
  CHECK_THAT(refusal([] { require_local_indices(Partition::even(9'000'000'000, 4), "rows"); }),
             has("2,250,000,000 rows"));
}

TEST_CASE("distribution loses nothing, and balances to within one row", "[host]") {
  Random random(GENERATE(range(0, 40)));
  const GlobalCsr<double> a = arbitrary_matrix(random, 400);
  const DistributedRows<double> by_rows = spread(a, Balance::rows);
  const DistributedRows<double> by_entries = spread(a, Balance::entries);
  CHECK(gathered(by_rows) == a);
  CHECK(gathered(by_entries) == a);
  CHECK(by_rows.partition == Partition::even(a.rows(), world().size()));

  Count longest = 0;
  for (Index row = 0; row < a.rows(); ++row) longest = std::max(longest, a.starts[row + 1] - a.starts[row]);
  CHECK(by_entries.local.entries() <= ceil_div(a.entries(), world().size()) + longest);
}

TEST_CASE("the hosts tell the adjoint from the transpose", "[host]") {
  Random random(GENERATE(range(0, 8)));
  const GlobalCsr<C128> a = arbitrary_matrix<C128>(random, 200);
  CHECK(gathered(transpose(world(), spread(a), Balance::entries)) == transposed(a));
  CHECK(gathered(dspmv::adjoint(world(), spread(a), Balance::rows)) == adjoint(a));
}

TEST_CASE("repeats in any order add up in the order of the ranks", "[host]") {
  Random random(GENERATE(range(0, 4)));
  const Shape shape{GENERATE(Index{3}, Index{5000}), GENERATE(Index{40}, Index{1} << 40U)};
  const Index reach = random.below(2) == 0 ? shape.rows : 2;
  std::vector<Entry<double>> entries(30'000);
  for (Entry<double>& entry : entries) {
    entry = {random.below(reach), shape.cols - 1 - random.below(40), random.normal()};
  }
  std::map<std::pair<Index, Index>, double> sums;
  for (const Entry<double>& entry : entries) sums[{entry.row, entry.col}] += entry.value;

  Coo<double> mine;
  mine.append(part_of(entries, world().share().of(std::ssize(entries))));
  std::map<std::pair<Index, Index>, double> found;
  const GlobalCsr<double> a = gathered(distribute(world(), std::move(mine), shape, Repeats::sum, Balance::entries));
  for (const Entry<double>& entry : entries_of(a)) found[{entry.row, entry.col}] = entry.value;
  CHECK((found == sums));
  CHECK(a.entries() == std::ssize(sums));
}

TEST_CASE("a halo plan moves each needed value once, and no other", "[host]") {
  Random random(GENERATE(range(0, 30)));
  const DistributedRows<double> a = spread(arbitrary_matrix(random, 300));
  const DistributedCsr<double> rows = dspmv::upload<double>(context(), a);
  const Layout& cols = rows.distribution->cols();
  const HaloPlan& halo = rows.distribution->halo();
  std::set<Index> needed;
  for (const Index column : a.local.columns) {
    if (!cols.owned().contains(column)) needed.insert(column);
  }

  std::vector<Index> sent;
  sent.reserve(halo.shared.size());
  std::vector<Count> counts(world().size());
  for (const LocalIndex local : halo.shared) sent.push_back(cols.file_index(local));
  for (const NeighborRange& neighbor : halo.shared_ranges) counts[neighbor.rank] = neighbor.items.size();
  CHECK(world().exchange<Index>(sent, counts).items == std::vector(needed.begin(), needed.end()));
  CHECK(halo.ghosts == std::ssize(needed));
  const auto global = [&](LocalIndex column) { return rows.distribution->map().global(column); };
  CHECK(std::ranges::equal(download(device(), rows.local.columns.view()), a.local.columns, {}, global));
}

TEST_CASE("an all-gather takes over once halos are most of the vector", "[serial]") {
  const Partition even = Partition::even(400'000, 4);
  CHECK(is_worth_gathering(even, {800'000}, 4));
  CHECK_FALSE(is_worth_gathering(even, {799'999}, 4));
  CHECK_FALSE(is_worth_gathering(Partition({0, 250'000, 300'000, 350'000, 400'000}), {1'200'000}, 4));
  CHECK_FALSE(is_worth_gathering(Partition::even(4000, 4), {12'000}, 4));
  CHECK(is_worth_gathering(Partition::even(2'000'000'000, 4), {4'000'000'000}, 4));
  CHECK_FALSE(is_worth_gathering(Partition::even(4'000'000'000, 4), {12'000'000'000}, 4));
}

TEST_CASE("between nodes it takes over sooner, if their ranks can share what comes in", "[serial]") {
  const auto gathers = [](Count elements, Count one_in, int ranks_in_a_node) {
    const Count between_two = elements / 64 / one_in;
    return is_worth_gathering(Partition::even(elements, 64),
                              {between_two * 64 * 63, between_two * 64 * (64 - ranks_in_a_node)}, ranks_in_a_node);
  };
  CHECK(gathers(64'000'000, 5, 8));
  CHECK_FALSE(gathers(64'000'000, 10, 8));
  CHECK_FALSE(gathers(64'000'000, 2, 1));
  CHECK(gathers(64'000'000, 1, 1));
  CHECK_FALSE(gathers(640'000'000, 5, 8));  // it would take too much memory
}

TEMPLATE_TEST_CASE("a product by all-gather is exact", "[distributed]", float, double, C128) {
  Random random(1);
  const GlobalCsr<Wide<TestType>> a =
      whole_matrix<Wide<TestType>>({20'000, 70'001}, random, [](Index row) { return 10 + row % 30; });
  const DistributedCsr<TestType> rows = on_devices<TestType>(a);
  CHECK((rows.distribution->halo().slot > 0) == (world().size() > 1));
  Matrix<TestType> matrix(rows.share());
  for (const int width : {1, 3, 1}) {
    const auto mine = [&](const std::vector<TestType>& whole, const Layout& layout) {
      return part_of(whole, {layout.owned().begin * width, layout.owned().end * width});
    };
    const std::vector<TestType> x = whole_vector<TestType>(a.cols * width, random);
    Vector<TestType> y(context(), matrix.range(), width);
    matrix.apply({context(), matrix.domain(), mine(x, matrix.domain()), width}, y, {2});
    CHECK((y.local_part() == mine(product<TestType>(a, x, 2, 0, {}, width), matrix.range())));
  }
}

}  // namespace dspmv::test
