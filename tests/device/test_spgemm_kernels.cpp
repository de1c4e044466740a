// One rank, one device: sparse products against the plain one, bit for bit.

#include <set>

#include "device/baselines/baselines.hpp"
#include "device/cpu/repeats.hpp"
#include "device/cpu/row_walk.hpp"
#include "device/cuda/spgemm/bins.hpp"
#include "device/kernels.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/support.hpp"

namespace dspmv::test {
namespace {

using namespace cuda::spgemm;  // NOLINT(google-build-using-namespace)

constexpr Index widest = std::numeric_limits<LocalIndex>::max();

template <Scalar T>
GlobalCsr<Wide<T>> downloaded(const DeviceCsr<T>& c) {
  const std::vector<LocalIndex> columns = download(device(), c.columns.view());
  const std::vector<T> values = download(device(), c.values.view());
  return {
      c.cols, download(device(), c.starts.view()), {columns.begin(), columns.end()}, {values.begin(), values.end()}};
}

template <Scalar T>
void check_product(const GlobalCsr<Wide<T>>& a, const GlobalCsr<Wide<T>>& b, SumOrder order = SumOrder::fixed) {
  Kernels<T>& kernels = device().kernels<T>();
  const GlobalCsr<Wide<T>> expected = product<T>(a, b);
  const DeviceCsr<T> left = upload<T>(a);
  const DeviceCsr<T> right = upload<T>(b);
  Count result_bytes = 0;
  const Count peak = device().peak_during([&] {
    const auto counted = kernels.count_product(left.view(), right);
    CHECK(counted->products() == products_in(a, b));
    for (int use = 0; use < 2; ++use) {
      const DeviceCsr<T> c = counted->form(left.view(), right.view(), order);
      CHECK((downloaded(c) == expected));
      result_bytes = c.bytes();
    }
  });
  const Workspace workspace = kernels.product_workspace(right.cols);
  CHECK(peak - result_bytes <= workspace.fixed + workspace.per_row * a.rows());
}

/// A row of C, by all that decides its bins.
struct Design {
  Count ways;
  Count products;
  Count entries;
  Index width;
  bool is_clustered = false;  ///< All columns but the last are neighbours.

  [[nodiscard]] Span span() const { return {0, static_cast<LocalIndex>(width - 1)}; }
  [[nodiscard]] Bin counted_in() const { return bin_to_count(ways, products, is_merged(ways, products), span()); }

  template <Scalar T>
  [[nodiscard]] Bin filled_in() const {
    return counted_in().needs_span() ? bin_to_fill<T>(counted_in(), ways, entries, span()) : counted_in();
  }

  [[nodiscard]] Index column(Count i) const {
    if (i + 1 == entries) return width - 1;
    return is_clustered ? i : i * (width - 1) / (entries - 1);
  }
};

/// Each design gets a row of A, and rows of B of its own. B has so many columns.
template <Scalar T>
void check_designs(const std::vector<Design>& designs, Index cols = widest) {
  using V = Wide<T>;
  Random random(designs.front().products);
  GlobalCsr<V> a;
  std::vector<Entry<V>> entries;
  for (const Design& design : designs) {
    REQUIRE(design.entries <= std::min(design.products, design.width));
    REQUIRE(design.products <= design.ways * design.entries);
    // Some rows end at the last column that there can be.
    const Index first = random.below(2) == 0 ? cols - design.width : random.below(cols - design.width + 1);
    for (Count p = 0; p < design.products; ++p) {
      const Count i = p % design.entries;
      entries.push_back({a.cols + (i + p / design.entries) % design.ways, first + design.column(i)});
    }
    for (Count way = 0; way < design.ways; ++way) a.columns.push_back(a.cols++);
    a.starts.push_back(a.cols);
  }
  a.values.resize(a.cols);
  GlobalCsr<V> b = assemble<V>(entries, {0, a.cols}, cols, Repeats::sum);
  roughen(a, random);
  roughen(b, random);
  check_product<T>(a, b);

  const auto may_reorder = [](const Design& design) { return design.filled_in<T>().tier() == ranged_tier; };
  if (std::ranges::none_of(designs, may_reorder)) return;
  for (GlobalCsr<V>* matrix : {&a, &b}) matrix->values = whole_vector<V>(matrix->entries(), random);
  check_product<T>(a, b, SumOrder::fastest);
}

/// Two rows that differ by the least step, and lie in different bins.
struct Border {
  Design inside;
  Design outside;
};

Index width_of(Count words) {
  return 32 * words;
}

std::vector<Border> borders_in_counting() {
  const Count ways = most_ways;
  const Count products = most_merged_products;
  std::vector<Border> borders{{{3, 0, 0, 1}, {3, 1, 1, 1}},
                              {{40, 0, 0, 1}, {40, 1, 1, 1}},
                              {{ways, products, 40, widest}, {ways + 1, products, 40, widest}},
                              {{ways, products, 40, 40}, {ways, products + 1, 40, 40}},
                              {{20, 200, 50, width_of(400)}, {20, 200, 50, width_of(400) + 1}}};
  for (int tier = 0; ways_in(tier) < ways; ++tier) {
    borders.push_back({{ways_in(tier), products, 40, widest}, {ways_in(tier) + 1, products, 40, widest}});
  }
  for (int tier = 0; tier < ranged_tier; ++tier) {
    const Count marked = 2 * Count{bytes_in(tier)} + 1;
    borders.push_back({{600, marked, 900, 1000}, {600, marked + 1, 900, 1000}});
    const Count hashed = bytes_in(tier) / hash_bytes_to_count;
    borders.push_back({{20, hashed, hashed, widest}, {20, hashed + 1, hashed + 1, widest}});
    const Count words = bytes_in(tier) / bitmap_bytes_to_count;
    borders.push_back({{20, words, words / 3, width_of(words)}, {20, words, words / 3, width_of(words) + 1}});
  }
  return borders;
}

/// For rows of A with so many entries, whose sums take `Sum`.
template <Scalar Sum>
std::vector<Border> borders_in_filling(Count ways) {
  std::vector<Border> borders{{{ways, 200, 50, width_of(150)}, {ways, 200, 50, width_of(150) + 1}}};
  for (int tier = 0; tier < ranged_tier; ++tier) {
    const Count hashed = table_capacity<Sum>(tier);
    if (tier < table_tiers<Sum>) {
      borders.push_back({{ways, 3 * hashed, hashed, widest}, {ways, 3 * hashed, hashed + 1, widest}});
    }
    // A bitmap's memory is full either of entries or of words.
    for (const Count words : {Count{bytes_in(tier) / 200 + 1}, arena_bytes<Sum>(tier) / (7 + entry_bytes<Sum> / 3)}) {
      const Count entries = (arena_bytes<Sum>(tier) - words * bitmap_bytes_to_fill) / entry_bytes<Sum>;
      borders.push_back(
          {{ways, 3 * entries, entries, width_of(words)}, {ways, 3 * entries, entries + 1, width_of(words)}});
    }
  }
  return borders;
}

/// The borders must lead into every bin, and out of every one that has an upper limit.
template <Scalar T>
void check_borders(const std::vector<Border>& borders, Bin (Design::*bin_of)() const,
                   std::array<Method, 2> tiered = {Method::hash, Method::bitmap}, int hash_tiers = ranged_tier) {
  std::set<int> left;
  std::set<int> entered;
  std::vector<Design> all;
  for (const auto& [inside, outside] : borders) {
    CHECK((inside.*bin_of)().index() != (outside.*bin_of)().index());
    left.insert((inside.*bin_of)().index());
    entered.insert((outside.*bin_of)().index());
    for (const Design& design : {inside, outside}) {
      CAPTURE(design.ways, design.products, design.entries, design.width);
      if (design.products < 5000) check_designs<T>({design});  // large rows share a run, which keeps racecheck short
      all.push_back(design);
    }
  }
  check_designs<T>(all);
  for (int tier = 0; tier < ranged_tier; ++tier) {
    for (const Method method : tiered) {
      if (method == tiered.front() && tier >= hash_tiers) continue;
      CHECK(left.contains(Bin(method, tier).index()));
      const bool is_last = method == tiered.front() && tier + 1 == hash_tiers;
      CHECK(entered.contains(Bin(method, is_last ? ranged_tier : tier + 1).index()));
    }
  }
}

/// Each row is the one before it moved by `step`, but for the odd entry that is missing or out of place.
GlobalCsr<double> flawed_stencil(Shape shape, Index step, const std::vector<Index>& offsets, Random& random) {
  std::vector<Entry<double>> entries;
  for (Index row = 0; row < shape.rows; ++row) {
    for (const Index offset : offsets) {
      const Index column = (step < 0 ? row - shape.rows : row) * step + offset + (random.below(60) == 0 ? 1 : 0);
      if (column < shape.cols && random.below(60) != 0) entries.push_back({row, column});
    }
  }
  GlobalCsr<double> matrix = assemble<double>(entries, {0, shape.rows}, shape.cols, Repeats::sum);
  roughen(matrix, random);
  return matrix;
}

}  // namespace

TEMPLATE_TEST_CASE("every bin counts its largest row, and the smallest of the next", "[kernels][spgemm]", float,
                   double) {
  check_borders<TestType>(borders_in_counting(), &Design::counted_in);
}

TEMPLATE_TEST_CASE("every bin fills its largest row, and the smallest of the next", "[kernels][spgemm]", float, double,
                   C64, C128) {
  check_borders<TestType>(borders_in_filling<TestType>(20), &Design::filled_in<TestType>,
                          {Method::hash, Method::bitmap}, table_tiers<TestType>);
}

TEMPLATE_TEST_CASE("so does every bin that adds floats in double", "[kernels][spgemm]", float, C64) {
  using Sum = Accumulator<TestType>;
  check_borders<TestType>(borders_in_filling<Sum>(most_float_terms + 1), &Design::filled_in<TestType>,
                          {Method::wide_hash, Method::wide_bitmap}, table_tiers<Sum>);
}

TEST_CASE("the longest row that adds in float, and the shortest that does not", "[kernels][spgemm]") {
  for (const Count ways : {most_float_terms, most_float_terms + 1}) {
    check_designs<float>({{ways, 3 * ways, 3, 3}, {ways, 3 * ways, 3, widest}, {ways, 9000 * ways, 9000, 9000}});
  }
}

TEMPLATE_TEST_CASE("the first tiers take a row of one entry", "[kernels][spgemm]", float, double) {
  const Design single{most_ways + 1, most_ways + 1, 1, 1};
  const Design pair{most_ways + 1, most_ways + 1, 2, widest};
  CHECK(single.filled_in<TestType>().index() == Bin(Method::bitmap).index());
  CHECK(pair.filled_in<TestType>().index() == Bin(Method::hash).index());
  check_designs<TestType>({single, pair});
}

TEMPLATE_TEST_CASE("merges of every width", "[kernels][spgemm]", float, double, C64, C128) {
  const Count ways = GENERATE(range(1, most_ways + 1));
  std::vector<Design> designs;
  for (Count products = 1; products <= most_merged_products; ++products) {
    designs.push_back({ways, products, products, widest});
    designs.push_back({ways, products, ceil_div(products, ways), 100});
  }
  check_designs<TestType>(designs);
  // A few rows that are empty or narrower go with the others, unlisted.
  designs.insert(designs.end(), {{40, 0, 0, 1}, {1, 5, 5, 9}, {0, 0, 0, 1}});
  check_designs<TestType>(designs);
}

TEMPLATE_TEST_CASE("sorts of every size, in spans up to the widest", "[kernels][spgemm]", float, double, C64, C128) {
  const Index width = GENERATE(30'000, widest_sorted_span);
  std::vector<Design> designs;
  for (Count products = 65; products <= most_sorted_products; ++products) {
    designs.push_back({most_ways + 1, products, products, width});
    designs.push_back({most_sorted_ways, products, 65, width});
  }
  for (const Design& design : designs) CHECK(design.filled_in<TestType>().method() == Method::sort);
  for (const Design& past : {Design{most_sorted_ways + 1, 200, 100, width},
                             {20, most_sorted_products + 1, 100, width},
                             {20, 200, 100, widest_sorted_span + 1}}) {
    CHECK(past.filled_in<TestType>().method() == Method::hash);
    designs.push_back(past);
  }
  check_designs<TestType>(designs, std::max<Index>(width, widest_sorted_span + 1));
  designs.pop_back();
  check_designs<TestType>(designs, width);
}

TEMPLATE_TEST_CASE("rows of A that take several stages, with rows of B that are short or empty", "[kernels][spgemm]",
                   float, double, C64, C128) {
  std::vector<Design> designs;
  for (int tier = 0; tier < tiers; ++tier) {
    const Count threads = threads_in(tier);
    const Count entries = tier == ranged_tier ? 3000 : bytes_in(tier) / hash_bytes_to_fill;
    for (const Count ways : {threads, threads + 1, 2 * threads + 7}) {
      designs.push_back({ways, entries + ways, entries, widest});
      designs.push_back({ways, 3 * entries, 2 * entries, 4 * entries});
      designs.push_back({2 * entries + ways, entries + 2, entries, widest});
    }
  }
  check_designs<TestType>(designs);
}

TEMPLATE_TEST_CASE("rows that go range by range", "[kernels][spgemm]", float, double, C64, C128) {
  const Index window = Index{1} << 17U;  // of a bitmap when it fills; it counts in four times that
  check_designs<TestType>({{5, 20'000, 10'000, window},
                           {5, 20'000, 10'000, window + 1},
                           {5, 20'000, 10'000, 2 * window + 1},
                           {2, 30'000, 20'000, 20'000},
                           {3, 30'000, 20'000, 9 * window, true},
                           {3, 9000, 8500, widest, true},
                           {40, 9000, 8500, widest}});
}

TEMPLATE_TEST_CASE("rows at the edges of the CPU's windows", "[kernels][spgemm]", float, double, C128) {
  const Index window = cpu::dense_width;
  for (const Index width : {window - 1, window, window + 1, 2 * window, 2 * window + 1, 40 * window}) {
    CAPTURE(width);
    check_designs<TestType>({{5, 2000, 1000, width}, {5, 2000, 1000, width, true}, {5, 10, 4, width}});
  }
}

TEST_CASE("rows of millions of products", "[kernels][spgemm][large]") {
  constexpr Count past_a_stretch = 1'100'000;
  check_designs<double>({{3000, 3'000'000, 1000, 1000},
                         {2, 2 * past_a_stretch, past_a_stretch, past_a_stretch},
                         {1, past_a_stretch, past_a_stretch, widest},
                         {200'000, 1'000'000, 300'000, 50'000'000},
                         {3000, 200'000, 100'000, widest, true}});
}

TEMPLATE_TEST_CASE("products of arbitrary matrices", "[kernels][spgemm]", float, double, C64, C128) {
  Random random(GENERATE(range(0, 25)));
  auto a = arbitrary_matrix<Wide<TestType>>(random, 400);
  const Index cols = random.below(3) == 0 ? random.below(50) : random.below(Index{1} << random.below(32));
  const Count longest = 1 + random.below(60);
  auto b = whole_matrix<Wide<TestType>>({a.cols, cols}, random, [&](Index /*row*/) { return random.below(longest); });
  roughen(a, random);
  roughen(b, random);
  check_product<TestType>(a, b);
}

TEST_CASE("rows that repeat the pattern of the one before, or nearly", "[kernels][spgemm]") {
  const Index left_step = GENERATE(-2, 0, 1, 3);
  const Index right_step = GENERATE(0, 1, 2);
  const Index reach = GENERATE(9, 4 * cpu::dense_width);
  Random random(reach + right_step);
  check_product<double>(flawed_stencil({300, 800}, left_step, {0, 1, 2, 20}, random),
                        flawed_stencil({800, 1500 + reach}, right_step, {0, 1, reach}, random));
}

TEST_CASE("runs of rows with the same columns, and rows that differ in only one", "[kernels][spgemm]") {
  const Index ways = GENERATE(13, 40, 1025);
  const Index spread = GENERATE(1, 5000);  // for bitmaps and for tables
  Random random(ways);
  std::vector<Entry<double>> entries;
  std::vector<Index> columns(ways);
  constexpr Index rows = 400;
  for (Index row = 0; row < rows; ++row) {
    if (row >= 150 && random.below(3) == 0) columns[random.below(ways)] ^= 1;
    for (Index way = 0; way < ways; ++way) entries.push_back({row, 2 * way + columns[way]});
  }
  GlobalCsr<double> a = assemble<double>(entries, {0, rows}, 2 * ways, Repeats::sum);
  GlobalCsr<double> b =
      whole_matrix({2 * ways, 300 * spread}, random, [&](Index /*row*/) { return 1 + random.below(9); });
  roughen(a, random);
  roughen(b, random);
  check_product<double>(a, b);
}

TEST_CASE("runs of rows with the same columns in both factors, which A takes whole or in part", "[kernels][spgemm]") {
  const Index spread = GENERATE(1, 5000);  // for bitmaps and for tables
  const Count ways = GENERATE(20, 150, 290);
  Random random(spread + ways);
  const auto in_runs = [&](Shape shape, Count length) {
    const GlobalCsr<double> nodes = whole_matrix(shape, random, [&](Index row) { return row % 11 == 0 ? 0 : length; });
    std::vector<Entry<double>> entries;
    for (Index row = 0, node = 0; row < shape.rows; ++row, node += random.below(3) == 0 ? 1 : 0) {
      for (Count k = nodes.starts[node]; k < nodes.starts[node + 1]; ++k) entries.push_back({row, nodes.columns[k]});
    }
    GlobalCsr<double> matrix = assemble<double>(entries, {0, shape.rows}, shape.cols, Repeats::sum);
    roughen(matrix, random);
    return matrix;
  };
  const GlobalCsr<double> a = in_runs({200, 300}, ways);
  check_product<double>(a, in_runs({300, 2000 * spread}, 9));
}

TEST_CASE("a row of B that is a shifted copy vouches for no other shift, and no other row", "[kernels][spgemm]") {
  check_product<double>({3, {0, 1, 2, 3, 4}, {1, 2, 0, 2}, {1, 2, 3, 4}},
                        {6, {0, 2, 3, 4}, {0, 5, 1, 2}, {5, 6, 7, 8}});

  constexpr Index far = cpu::RepeatFinder<double>::remembered;
  std::vector<Entry<double>> entries{{0, 0, 5}, {1, 1, 6}, {far, 0, 7}, {far, 3, 8}, {far + 1, 2, 9}};
  check_product<double>({far + 2, {0, 1, 2, 3, 4}, {0, 1, far, far + 1}, {1, 2, 3, 4}},
                        assemble<double>(entries, {0, far + 2}, 4, Repeats::sum));
}

TEST_CASE("an infinite factor that meets an empty row of B harms nothing", "[kernels][spgemm]") {
  check_product<double>({2, {0, 2}, {0, 1}, {INFINITY, 2}}, {1, {0, 0, 1}, {0}, {3}});
}

TEMPLATE_TEST_CASE("A^H A is Hermitian to the last bit", "[kernels][spgemm]", C64, C128) {
  Random random(1);
  GlobalCsr<C128> a = whole_matrix<C128>({400, 300}, random, [](Index row) { return row % 30; });
  a.values = uniform_vector<C128>(a.entries(), random);
  const DeviceCsr<TestType> left = upload<TestType>(adjoint(a));
  const DeviceCsr<TestType> right = upload<TestType>(a);
  const auto counted = device().kernels<TestType>().count_product(left.view(), right);
  const GlobalCsr<C128> c = downloaded(counted->form(left.view(), right.view(), SumOrder::fixed));
  CHECK((c == adjoint(c)));
  CHECK((c != transposed(c)));
}

TEST_CASE("terms that cancel leave an entry", "[kernels][spgemm]") {
  const GlobalCsr<double> a{2, {0, 2}, {0, 1}, {1, -1}};
  const DeviceCsr<double> left = upload<double>(a);
  const DeviceCsr<double> right = upload<double>(GlobalCsr<double>{3, {0, 2, 3}, {0, 2, 2}, {7, 5, 5}});
  const DeviceCsr<double> c =
      device().kernels<double>().count_product(left.view(), right)->form(left.view(), right.view(), SumOrder::fastest);
  CHECK((downloaded(c) == GlobalCsr<double>{3, {0, 2}, {0, 2}, {7, 0}}));
}

TEMPLATE_TEST_CASE("each of cuSPARSE's algorithms gives the same product", "[cusparse]", float, double, C64, C128) {
  using baselines::Spgemm;
  const Spgemm algorithm = GENERATE(Spgemm::alg1, Spgemm::alg2, Spgemm::alg3);
  Random random(1);
  const auto a = whole_matrix<Wide<TestType>>({500, 500}, random, [](Index row) { return row % 20; });
  const auto expected = product(a, a);
  const DeviceCsr<TestType> operand = upload<TestType>(a);
  const auto c = baselines::prepare_product(context(), operand, operand)(algorithm);
  CHECK(std::ranges::equal(download(device(), c.starts.view()), expected.starts));
  CHECK(std::ranges::equal(download(device(), c.columns.view()), expected.columns));
  CHECK(std::ranges::equal(download(device(), c.values.view()), expected.values));
}

}  // namespace dspmv::test
