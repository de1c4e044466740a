// Complex values on their way to the devices, and what those find out about them.

#include "dist/matrix/column_statistics.hpp"
#include "dist/matrix/entry_upload.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/support.hpp"

namespace dspmv::test {

TEST_CASE("the devices sort complex entries, and add up their repeats", "[distributed]") {
  Random random(1);
  const Shape shape{200, 150};
  std::vector<Entry<C128>> entries(9000);
  for (Entry<C128>& entry : entries) {
    entry = {random.below(shape.rows), random.below(shape.cols), whole_number<C128>(random, 50)};
  }
  const std::vector<Entry<C128>> mine = part_of(entries, world().share().of(std::ssize(entries)));
  const Context where = context_with_room(Count{1} << 30U, context().backend);
  EntryUpload<C128> sorter(where, shape, std::ssize(entries));
  parallel_for(1, [&](const Task& task) { sorter.add(task, mine); }, 1);
  const std::optional<DistributedCsr<C128>> a = std::move(sorter).finish(Repeats::sum, Balance::entries);
  CHECK((a && gathered(*a) == assemble<C128>(entries, {0, shape.rows}, shape.cols, Repeats::sum)));
}

TEST_CASE("an imaginary part that no float holds arrives whole", "[distributed]") {
  const GlobalCsr<C128> a{2, {0, 2}, {0, 1}, {{1, 2}, {3, 0.1}}};
  CHECK(gathered(on_devices<C128>(a)) == a);
}

TEST_CASE("rounding on a device looks at both parts", "[kernels]") {
  CsrKernels<C64>& kernels = device().kernels<C64>().csr();
  const Buffer<C128> wide(device(), std::vector<C128>{{0, 1e-60}, {1e-60, 2}, 0, {1, 1e60}});
  CHECK(kernels.statistics().count_vanishing(wide.view()) == 1);
  const Buffer<C64> narrow = kernels.rounded(wide.view());
  CHECK(download(device(), narrow.view()) == std::vector<C64>{0, {0, 2}, 0, {1, INFINITY}});
  CHECK(kernels.find_non_finite(narrow.view()) == 3);
}

TEMPLATE_TEST_CASE("complex columns have complex means, and real norms and spreads", "[distributed]", C64, C128) {
  constexpr Index rows = 1024;
  Random random(1);
  std::vector<Entry<C128>> entries;
  for (Index row = 0; row < rows; ++row) {
    entries.push_back({row, 0, C128(5, -1000) + whole_number<C128>(random, 4)});  // a column without a gap
    entries.push_back({row, 1 + random.below(2), C128(1, 2) + whole_number<C128>(random, 4)});
  }
  std::vector<C128> means(3);
  std::vector<double> norms(3);
  double squares = 0;
  for (const Entry<C128>& entry : entries) {
    means[entry.col] += entry.value / double{rows};
    norms[entry.col] = std::hypot(norms[entry.col], entry.value.re, entry.value.im);
  }
  const GlobalCsr<C128> whole = assemble<C128>(entries, {0, rows}, 3, Repeats::sum);
  for (const std::vector<C128>& row : dense(whole)) {
    for (Index col = 0; col < 3; ++col) squares += squared_magnitude(row[col] - means[col]);
  }

  DistributedCsr<TestType> a = on_devices<TestType>(whole);
  const std::vector<long double> found = world().concatenate(column_norms(a));
  CHECK(largest_distance(std::vector<double>(found.begin(), found.end()), norms) < 1e-8);
  const Centering<C128> centering = center_full_columns(a);
  CHECK(largest_distance(world().concatenate(centering.means), means) < 1e-12);
  CHECK(largest_distance(world().concatenate(centering.means_left), std::vector<C128>{0, means[1], means[2]}) < 1e-12);
  CHECK(std::abs((centering.squares / squares) - 1) < 1e-12);
}

}  // namespace dspmv::test
