// The sliced layout: what the planner chooses, and that no choice changes a product.

#include <ranges>
#include <set>

#include <sys/mman.h>
#include <unistd.h>

#include "device/cpu/formats.hpp"
#include "device/sell/plan.hpp"
#include "tests/support/local_products.hpp"

namespace dspmv::test {
namespace {

using sell::Encoding;
using sell::Indexing;
using sell::lanes;
using sell::RowPlacement;
using sell::ValueEncoding;

constexpr Index wide = 400'000;

/// Builds a matrix row by row.
struct Rows {
  GlobalCsr<double> a{wide};

  void add(const std::set<Index>& columns, const auto& value_of) {
    for (const Index column : columns) {
      a.columns.push_back(column);
      a.values.push_back(static_cast<double>(value_of(column)));
    }
    a.starts.push_back(std::ssize(a.columns));
  }
};

Count many_values(Random& random) {
  return random.below(4000) - 2000;
}

std::set<Index> drawn_columns(Count draws, Range from, Random& random) {
  std::set<Index> columns;
  for (Count k = 0; k < draws; ++k) columns.insert(from.begin + random.below(from.size()));
  return columns;
}

/// Adds a slice that this encoding suits best. One of its lanes lacks an entry.
void add_slice(Rows& rows, Encoding encoding, Random& random) {
  const Count steps = 2 + random.below(11);
  const Index jitter = std::array<Index, 4>{1, 200, 20'000, 1}.at(static_cast<int>(encoding.indexing));
  const Index spacing = encoding.indexing == Indexing::full ? 8 : jitter + 50;
  const Count hole = random.below(lanes);
  for (int lane = 0; lane < lanes; ++lane) {
    const Index first =
        lane + (encoding.indexing == Indexing::full ? lane % 4 * Index{90'000} + 8 * random.below(1000) : 0);
    std::map<Index, Count> entries;
    for (Count step = 0; step < (lane == hole ? steps - 1 : steps); ++step) {
      const Index column = first + step * spacing + random.below(jitter);
      for (int j = 0; j < encoding.block; ++j) {
        const std::array values{step + 1, random.below(3), many_values(random)};
        entries[column + j] = values.at(static_cast<int>(encoding.value_encoding));
      }
    }
    const auto columns = std::views::keys(entries);
    rows.add({columns.begin(), columns.end()}, [&](Index column) { return entries[column]; });
  }
}

/// Slices of every encoding in any order, then uneven rows, of which some are empty and some long.
GlobalCsr<double> mixture(Random& random) {
  Rows rows;
  while (rows.a.rows() < 8192) {
    add_slice(rows, sell::encoding_numbered(static_cast<int>(random.below(sell::encoding_count))), random);
  }
  for (Count left = 2500 + random.below(2000); left > 0; --left) {
    const Count draws = random.below(random.below(100) == 0 ? 4000 : 20);
    const Range from{0, std::array<Index, 3>{5000, 50'000, wide}.at(random.below(3))};
    const bool has_few_values = draws % 2 == 0;
    rows.add(drawn_columns(draws, from, random), [&](Index) { return has_few_values ? 2 : many_values(random); });
  }
  return rows.a;
}

/// Equal values stay equal, and others stay apart.
template <WideScalar V>
GlobalCsr<V> with_imaginary_parts(const GlobalCsr<double>& real) {
  GlobalCsr<V> a = converted<V>(real);
  for (V& value : a.values) value = number<V>(real_part(value), std::fmod(real_part(value), 5) - 1);
  return a;
}

/// Appends the last rows again, with each column and the next as a dense block.
void append_in_pairs(GlobalCsr<double>& a, Count count) {
  Rows rows{a};
  for (Index row = a.rows() - count; row < a.rows(); ++row) {
    std::set<Index> columns;
    for (Count k = a.starts[row]; k < a.starts[row + 1]; ++k) columns.insert({a.columns[k] & ~1, a.columns[k] | 1});
    rows.add(columns, [](Index column) { return column % 4000; });
  }
  a = rows.a;
}

template <Scalar T>
sell::Plan<T> plan_of(const auto& a) {
  return device().kernels<T>().plan_sell(upload<T>(a));
}

template <Scalar T>
std::vector<sell::Slice> slices_of(const auto& a) {
  return download(device(), plan_of<T>(a).slices.view());
}

/// Of a matrix with one slice, whose products are checked too.
template <Scalar T>
Encoding encoding_of(const auto& a) {
  check_products<T>(a, {Format::sell});
  const std::vector<sell::Slice> slices = slices_of<T>(a);
  CHECK(slices.size() == 1);
  return sell::encoding_numbered(slices.front().encoding);
}

/// With every kind of block, and every term of the epilogue that the shape allows.
template <Scalar T>
void check_widths(LocalMatrix<T>& matrix, const auto& a, Random& random, const std::vector<int>& widths) {
  for (const int width : widths) {
    CAPTURE(width);
    const std::vector<T> x = whole_vector<T>(a.cols * width, random);
    const std::vector<T> y = whole_vector<T>(a.rows() * width, random);
    CHECK((multiply(matrix, x, std::vector<T>(y.size(), NAN), {}, width) == product(a, x, 1, 0, {}, width)));
    const T alpha = number<T>(-2, 1);
    const T beta = number<T>(3, -1);
    const T gamma = a.rows() == a.cols ? number<T>(5, 2) : 0;
    std::vector<T> expected = product(a, x, alpha, beta, y, width);
    for (std::size_t i = 0; gamma != 0 && i < x.size(); ++i) expected[i] += gamma * x[i];
    CHECK((multiply(matrix, x, y, {alpha, beta, gamma}, width) == expected));
  }
}

/// With x just before a page that cannot be read, since a load beyond it need not change the result.
template <Scalar T>
void check_reads_within_x(LocalMatrix<T>& matrix, const auto& a, Random& random) {
  const Count page = sysconf(_SC_PAGESIZE);
  const Count readable = (a.cols * size_of<T> / page + 1) * page;
  auto* memory = static_cast<std::byte*>(mmap(nullptr, readable + page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  REQUIRE(mprotect(memory, readable, PROT_READ | PROT_WRITE) == 0);
  const std::vector<T> x = whole_vector<T>(a.cols, random);
  T* guarded = reinterpret_cast<T*>(memory + readable) - a.cols;
  std::ranges::copy(x, guarded);
  std::vector<T> y(a.rows());
  matrix.multiply({guarded, a.cols, 1}, {y.data(), a.rows(), 1}, {});
  munmap(memory, readable + page);
  CHECK((y == product(a, x, 1, 0, {}, 1)));
}

template <Scalar T>
void check_instruction_sets(const auto& a, Random& random) {
  const DeviceCsr<T> csr = upload<T>(a);
  for (const Simd simd : {Simd::none, Simd::avx2, Simd::avx512}) {
    if (simd > best_simd()) break;
    CAPTURE(simd);
    const auto matrix = cpu::make_sell(device(), csr, cpu::plan_sell(device(), csr), simd);
    check_widths(*matrix, a, random, {1, 2, 3, 4});
    check_reads_within_x(*matrix, a, random);
  }
}

}  // namespace

TEMPLATE_TEST_CASE("a matrix with slices of every kind multiplies as plain CSR does", "[kernels][slices]", float,
                   double, C64, C128) {
  const int seed = GENERATE(range(0, 8));
  Random random(seed);
  GlobalCsr<Wide<TestType>> a = with_imaginary_parts<Wide<TestType>>(mixture(random));
  // Too many values for a table that all slices share.
  for (Wide<TestType>& value : std::span(a.values).last(30'000)) {
    value += number<TestType>(0, static_cast<double>(random.below(99)));
  }
  std::set<int> encodings;
  std::set<RowPlacement> placings;
  for (const sell::Slice& slice : slices_of<TestType>(a)) {
    encodings.insert(slice.encoding);
    placings.insert(slice.placement);
  }
  CHECK(encodings.size() == sell::encoding_count);
  CHECK(placings.size() == 3);

  const auto matrix = make_local_matrix(device(), upload<TestType>(a), Format::sell);
  check_widths(*matrix, a, random, {1, 4, 8, std::array{2, 3, 7, 12, 16}.at(seed % 5)});
}

TEMPLATE_TEST_CASE("every instruction set that the processor has gives the product", "[serial][slices]", float, double,
                   C64, C128) {
  Random random(GENERATE(1, 2));
  check_instruction_sets<TestType>(with_imaginary_parts<Wide<TestType>>(mixture(random)), random);
}

TEMPLATE_TEST_CASE("a run may end at the last element of x", "[serial][slices]", float, double) {
  const GlobalCsr<double> a = load(GENERATE("gen:poisson5:32x8", "gen:poisson5:37x9"));
  CHECK(sell::encoding_numbered(slices_of<TestType>(a).back().encoding).indexing == Indexing::run);
  Random random(1);
  check_instruction_sets<TestType>(a, random);
}

TEMPLATE_TEST_CASE("coded runs in which only the main diagonal varies", "[serial][slices]", float, double) {
  const GlobalCsr<double> a = load("gen:heisenberg:12");
  CHECK(std::ranges::count(slices_of<TestType>(a), sell::number_of({Indexing::run, ValueEncoding::coded, 1}),
                           &sell::Slice::encoding) > 0);
  Random random(1);
  check_instruction_sets<TestType>(a, random);
}

TEMPLATE_TEST_CASE("columns and codes are found on both sides of a register's reach", "[serial][slices]", float,
                   double) {
  const Index spread = GENERATE(3, 4, 5, 8, 9, 16, 17, 32, 33);
  CAPTURE(spread);
  Random random(spread);
  constexpr Index steps = 12;
  constexpr Index spacing = 300;
  Rows rows;
  rows.a.cols = (steps - 1) * spacing + spread;
  for (int row = 0; row < 8 * lanes; ++row) {
    std::set<Index> columns;
    for (Index step = 0; step < steps; ++step) {
      // Every fourth lane has the lowest column, from which the distances count.
      if (random.below(40) != 0) columns.insert(step * spacing + (row % 4 == 0 ? 0 : random.below(spread)));
    }
    rows.add(columns, [&](Index) { return 1 + random.below(spread); });
  }
  for (const sell::Slice& slice : slices_of<TestType>(rows.a)) {
    CHECK(slice.encoding == sell::number_of({Indexing::offset8, ValueEncoding::coded, 1}));
  }
  check_instruction_sets<TestType>(rows.a, random);
}

TEMPLATE_TEST_CASE("a slice takes the narrowest index that reaches", "[kernels][slices]", float, double) {
  const auto indexing_for = [](Index distance) {
    Rows rows;
    Random random(distance);
    for (Index lane = 0; lane < lanes; ++lane) {
      rows.add({lane + lane * distance / (lanes - 1)}, [&](Index) { return many_values(random); });
    }
    return encoding_of<TestType>(rows.a).indexing;
  };
  CHECK(indexing_for(0) == Indexing::run);
  CHECK(indexing_for(254) == Indexing::offset8);
  CHECK(indexing_for(255) == Indexing::offset16);
  CHECK(indexing_for(65'534) == Indexing::offset16);
  CHECK(indexing_for(65'535) == Indexing::full);
}

TEMPLATE_TEST_CASE("the edges of a grid do not break its runs", "[kernels][slices]", float, double, C64, C128) {
  const GlobalCsr<double> a = load("gen:poisson27:50x40x30");
  check_products<TestType>(a, {Format::sell});
  const auto is_constant_run = [](const sell::Slice& slice) {
    return slice.encoding == sell::number_of({Indexing::run, ValueEncoding::constant, 1});
  };
  CHECK(std::ranges::all_of(slices_of<TestType>(a), is_constant_run));
}

TEMPLATE_TEST_CASE("up to 256 values in a slice are coded", "[kernels][slices]", float, double, C64, C128) {
  for (const Count values : {3, 255, 256, 257, 5000}) {
    const GlobalCsr<double> a = staircase(std::vector<Count>(lanes, 101), 1, values);
    CHECK(encoding_of<TestType>(a).value_encoding == (values <= 256 ? ValueEncoding::coded : ValueEncoding::plain));
  }
  GlobalCsr<double> zeros = staircase(std::vector<Count>(lanes, 4));
  std::ranges::fill(zeros.values, 0.0);
  CHECK(encoding_of<TestType>(zeros).value_encoding == ValueEncoding::constant);
  zeros.values[50] = -0.0;
  CHECK(encoding_of<TestType>(zeros).value_encoding == ValueEncoding::coded);
}

TEMPLATE_TEST_CASE("slices with too many values for tables of their own share one", "[kernels][slices]", float, double,
                   C64, C128) {
  using V = Wide<TestType>;
  const Count capacity = sell::common_capacity<TestType>;
  const Count values = GENERATE_COPY(256, 257, capacity, capacity + 1);
  Random random(values);
  GlobalCsr<V> a = converted<V>(load(is_complex<TestType> ? "gen:poisson5:500x450" : "gen:poisson5:70x70"));
  for (Count k = 0; k < a.entries(); ++k) {
    const Count code = k + 1 < a.entries() ? k % (values - 1) : values - 1;  // one comes last of all
    a.values[k] = number<V>(static_cast<double>(is_complex<TestType> ? code % 128 : code),
                            std::floor(static_cast<double>(code) / 128));
  }
  const sell::Plan<TestType> plan = plan_of<TestType>(a);
  CHECK(plan.common_table.values.size() == (values <= capacity ? values : 0));
  CHECK((plan.totals.value_units == 0) == (values <= capacity));
  const std::vector<TestType> table = download(device(), plan.common_table.values.view());
  CHECK(std::equal(table.begin(), table.end() - (table.empty() ? 0 : 1), a.values.begin()));
  check_widths(*make_local_matrix(device(), upload<TestType>(a), Format::sell), a, random, {1, 2, 4});
}

TEST_CASE("the phases of a lattice are coded, and a conjugate is another value", "[kernels][slices]") {
  const sell::Plan<C128> plan = plan_of<C128>(load<C128>("gen:hofstadter:256x64,flux=0.015625"));
  CHECK(plan.totals.value_units == 0);
  CHECK(plan.bytes() < 6 * Count{256} * 64);

  GlobalCsr<C128> a = converted<C128>(staircase(std::vector<Count>(lanes, 4)));
  std::ranges::fill(a.values, C128(1, 2));
  a.values[50] = {1, -2};
  CHECK(encoding_of<C128>(a).value_encoding == ValueEncoding::coded);
}

TEMPLATE_TEST_CASE("rows that end on every kind of boundary of a piece", "[kernels][slices]", float, double, C64,
                   C128) {
  const Count edge = GENERATE(32, 128, 1024, 2048, 33 * 1024);
  for (const Count length : {edge - 1, edge, edge + 1}) {
    check_products<TestType>(staircase({length}), {Format::sell});
    check_products<TestType>(staircase({0, length, 0, 0, length, 1, length, 0, 0, 0, 0, 0, 0}, 3, 900), {Format::sell});
  }
}

TEST_CASE("any one lane may have all the entries of a slice", "[kernels][slices]") {
  std::vector<Count> lengths(GENERATE(range(1, sell::lanes + 1)));
  lengths.back() = 5;
  check_products<double>(staircase(lengths), {Format::sell});
}

// They are large enough for a GPU to hold x in shared memory, and reach beyond what it holds.
TEMPLATE_TEST_CASE("scattered matrices with hot columns or a band", "[kernels][slices][large]", float, double, C64,
                   C128) {
  const bool is_skewed = GENERATE(true, false);
  Random random(7);
  GlobalCsr<double> a = load(is_skewed ? "gen:rmat:18,edges=10" : "gen:band:150000,mean=24,width=9000");
  // A stretch of the rows for each way to store values.
  for (Index row = 0; row < a.rows(); ++row) {
    for (Count k = a.starts[row]; k < a.starts[row + 1]; ++k) {
      a.values[k] =
          static_cast<double>(std::array{Count{1}, random.below(3), many_values(random)}.at(3 * row / a.rows()));
    }
  }
  if (!is_skewed) append_in_pairs(a, 5000);

  const auto values = with_imaginary_parts<Wide<TestType>>(a);
  const sell::Plan<TestType> plan = plan_of<TestType>(values);
  const Count used = std::ssize(std::set(a.columns.begin(), a.columns.end()));
  CHECK(plan.renumbering.old_columns.size() == (is_skewed ? used : 0));
  const auto matrix = make_local_matrix(device(), upload<TestType>(values), Format::sell);
  const bool has_groups = matrix->bytes() > plan.bytes();
  CHECK(has_groups == (context().backend == Backend::cuda));
  check_widths(*matrix, values, random, {1, 4});
}

}  // namespace dspmv::test
