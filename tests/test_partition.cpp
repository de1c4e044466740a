#include <set>

#include "tests/catch.hpp"
#include "tests/support.hpp"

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
  const GlobalCsr a = arbitrary_matrix(random, 400);
  const DistributedRows by_rows = spread(a, Balance::rows);
  const DistributedRows by_entries = spread(a, Balance::entries);
  CHECK(gathered(by_rows) == a);
  CHECK(gathered(by_entries) == a);
  CHECK(by_rows.partition == Partition::even(a.rows(), world().size()));

  Count longest = 0;
  for (Index row = 0; row < a.rows(); ++row) longest = std::max(longest, a.starts[row + 1] - a.starts[row]);
  CHECK(by_entries.local.entries() <= ceil_div(a.entries(), world().size()) + longest);
}

TEST_CASE("repeats in any order add up in the order of the ranks", "[host]") {
  Random random(GENERATE(range(0, 4)));
  const Shape shape{GENERATE(Index{3}, Index{5000}), GENERATE(Index{40}, Index{1} << 40U)};
  const Index reach = random.below(2) == 0 ? shape.rows : 2;
  std::vector<Entry> entries(30'000);
  for (Entry& entry : entries) entry = {random.below(reach), shape.cols - 1 - random.below(40), random.normal()};
  std::map<std::pair<Index, Index>, double> sums;
  for (const Entry& entry : entries) sums[{entry.row, entry.col}] += entry.value;

  Coo mine;
  mine.append(part_of(entries, world().share().of(std::ssize(entries))));
  std::map<std::pair<Index, Index>, double> found;
  const GlobalCsr a = gathered(distribute(world(), std::move(mine), shape, Repeats::sum, Balance::entries));
  for (const Entry& entry : entries_of(a)) found[{entry.row, entry.col}] = entry.value;
  CHECK((found == sums));
  CHECK(a.entries() == std::ssize(sums));
}

TEST_CASE("a halo plan moves each needed value once, and no other", "[host]") {
  Random random(GENERATE(range(0, 30)));
  const DistributedRows a = spread(arbitrary_matrix(random, 300));
  const SplitMatrix<double> parts = split<double>(world(), a);
  std::set<Index> needed;
  for (const Index column : a.local.columns) {
    if (!parts.cols.owned().contains(column)) needed.insert(column);
  }

  std::vector<Index> sent;
  sent.reserve(parts.halo.shared.size());
  std::vector<Count> counts(world().size());
  for (const LocalIndex local : parts.halo.shared) sent.push_back(parts.cols.file_index(local));
  for (const Leg& leg : parts.halo.shared_legs) counts[leg.rank] = leg.items.size();
  CHECK(world().exchange<Index>(sent, counts).items == std::vector(needed.begin(), needed.end()));
  CHECK(parts.halo.ghosts == std::ssize(needed));
  CHECK(parts.local_entries() == a.local.entries());
  CHECK(std::ranges::adjacent_find(parts.boundary.starts) == parts.boundary.starts.end());
}

}  // namespace dspmv::test
