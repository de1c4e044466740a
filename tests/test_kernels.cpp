// One rank, one device: every format against the plain product.

#include <cmath>

#include "device/cpu/backend.hpp"
#include "device/kernels.hpp"
#include "tests/catch.hpp"
#include "tests/support.hpp"

namespace dspmv::test {
namespace {

Device& device() {
  return *context().device;
}

std::vector<Format> own_formats() {
  return {Format::automatic, Format::csr, Format::ell, Format::sell};
}

template <Scalar T>
std::vector<T> multiply(LocalMatrix<T>& a, const std::vector<T>& x, const std::vector<T>& y, Epilogue<T> epilogue = {},
                        int width = 1) {
  const Buffer<T> x_on_device(device(), x);
  Buffer<T> y_on_device(device(), y);
  a.multiply({x_on_device.data(), std::ssize(x) / width, width}, {y_on_device.data(), std::ssize(y) / width, width},
             epilogue);
  return download(device(), y_on_device.view());
}

/// With one vector, and with a block whose width follows from the matrix.
template <Scalar T>
void check_products(const GlobalCsr& a, const std::vector<Format>& formats = own_formats()) {
  Random random(a.entries());
  for (const int width : {1, std::array{2, 3, 4, 4, 8}.at(random.below(5))}) {
    const std::vector<T> x = whole_vector<T>(a.cols * width, random);
    const std::vector<T> y = whole_vector<T>(a.rows() * width, random);
    for (const Format format : formats) {
      if (width > 1 && (format == Format::cusparse_alg2 || format == Format::cusparse_sell)) continue;
      CAPTURE(name_of(format), a.rows(), a.cols, a.entries(), width);
      const auto matrix = make_local_matrix(device(), upload<T>(a), format);
      CHECK((multiply(*matrix, x, std::vector<T>(y.size(), NAN), {}, width) == product(a, x, 1, 0, {}, width)));
      CHECK((multiply(*matrix, x, y, {-2, 3}, width) == product(a, x, -2, 3, y, width)));
    }
  }
}

/// Row r has the columns r * spread + j for each j < lengths[r]; `values` of them differ.
GlobalCsr staircase(const std::vector<Count>& lengths, Index spread = 1, Count values = 3) {
  GlobalCsr a;
  for (Index row = 0; row < std::ssize(lengths); ++row) {
    for (Count j = 0; j < lengths[row]; ++j) {
      a.columns.push_back(row * spread + j);
      a.values.push_back(static_cast<double>(std::ssize(a.values) % values + 1));
    }
    a.starts.push_back(std::ssize(a.columns));
    a.cols = std::max(a.cols, row * spread + lengths[row]);
  }
  return a;
}

template <Scalar T>
sell::Plan<T> plan_of(const GlobalCsr& a) {
  return device().kernels<T>().plan_sell(upload<T>(a));
}

}  // namespace

TEMPLATE_TEST_CASE("every format multiplies arbitrary matrices exactly", "[kernels]", float, double) {
  Random random(GENERATE(range(0, 30)));
  check_products<TestType>(arbitrary_matrix(random, 1500));
}

TEMPLATE_TEST_CASE("a product adds a multiple of x in the same pass", "[kernels]", float, double) {
  const int width = GENERATE(1, block_width);
  Random random(width);
  const GlobalCsr a = whole_matrix({900, 900}, random, [&](Index row) { return row == 7 ? 800 : random.below(9); });
  const std::vector<TestType> x = whole_vector<TestType>(a.cols * width, random);
  for (const Format format : own_formats()) {
    const auto matrix = make_local_matrix(device(), upload<TestType>(a), format);
    CHECK((multiply(*matrix, x, x, {2, -1, 5}, width) == product(a, x, 2, 4, x, width)));
  }
}

// Apart from our own kernels, since racecheck reports hazards inside cuSPARSE's csrmv_v3_kernel.
TEMPLATE_TEST_CASE("the baselines multiply arbitrary matrices exactly", "[cusparse]", float, double) {
  Random random(GENERATE(range(0, 30)));
  check_products<TestType>(arbitrary_matrix(random, 1500),
                           {Format::cusparse, Format::cusparse_alg2, Format::cusparse_sell});
}

TEMPLATE_TEST_CASE("rows that end on every kind of boundary of a CSR tile", "[kernels]", float, double) {
  const Count edge = GENERATE(8, 32, 256, 512, 8 * 256, 9 * 256, 32 * 256, 300 * 256);
  for (const Count length : {edge - 1, edge, edge + 1}) {
    check_products<TestType>(staircase({length}), {Format::csr});
    check_products<TestType>(staircase({0, length, 0, 0, length, 1, length, 0}), {Format::csr});
  }
  check_products<TestType>(staircase(std::vector<Count>(edge, 1)), {Format::csr});
}

TEST_CASE("CSR that is large enough for tiles of several steps", "[kernels]") {
  const Count entries = GENERATE(3'200'000, 8'500'000);
  Random random(entries);
  std::vector<Count> lengths;
  for (Count total = 0; total < entries; total += lengths.back()) {
    // Multiples of 128 make many rows end with a step or a tile.
    const Count unit = total < entries / 2 ? 128 : 1;
    lengths.push_back(unit * random.below(random.below(300) == 0 ? 3000 : 20));
  }
  check_products<double>(staircase(lengths), {Format::csr});
}

TEST_CASE("a sum of floats keeps growing past 2^24 terms", "[kernels]") {
  constexpr Count length = 17'000'000;
  const auto matrix = make_local_matrix(device(), upload<float>(staircase({length}, 1, 1)), Format::automatic);
  CHECK(multiply<float>(*matrix, std::vector<float>(length, 1), {0}) == std::vector<float>{length});
}

TEMPLATE_TEST_CASE("sliced ELL takes the shortest index that loses nothing", "[kernels]", float, double) {
  const auto words_per_entry = [](const GlobalCsr& a) {
    check_products<TestType>(a, {Format::sell});
    const sell::Extent total = plan_of<TestType>(a).total;
    return total.words / total.steps;
  };
  const auto two_rows_apart = [](Index distance) { return staircase({5, 5}, distance); };
  std::vector<Count> lengths(64, 9);
  CHECK(words_per_entry(staircase(lengths)) == 0);
  CHECK(words_per_entry(staircase(lengths, 2)) == 1);
  CHECK(words_per_entry(two_rows_apart(65534)) == 1);
  CHECK(words_per_entry(two_rows_apart(65535)) == 2);
  lengths[31] = lengths[32] = 8;
  CHECK(words_per_entry(staircase(lengths)) == 1);
}

TEMPLATE_TEST_CASE("slices of every kind live in one matrix", "[kernels]", float, double) {
  const Count values = GENERATE(3, 300);
  Random random(values);
  std::vector<Entry> entries;
  for (Index slice = 0; slice < 40; ++slice) {
    const Index spread = std::array<Index, 3>{1, 7, 3000}.at(random.below(3));
    for (Entry entry : entries_of(staircase(std::vector(32, random.below(20)), spread, values))) {
      entry.row += 32 * slice;
      entries.push_back(entry);
    }
  }
  const GlobalCsr a = assemble(entries, {0, 32 * 40 + 5}, 100'000, Repeats::sum);
  check_products<TestType>(a);
}

TEMPLATE_TEST_CASE("up to 256 values are coded", "[kernels]", float, double) {
  for (const Count values : {1, 2, 255, 256, 257, 5000}) {
    const GlobalCsr a = staircase(std::vector<Count>(1500, 4), 1, values);
    CHECK(plan_of<TestType>(a).table.size() == (values <= 256 ? values : 0));
    check_products<TestType>(a, {Format::sell});
  }
  CHECK(plan_of<TestType>({2, {0, 2}, {0, 1}, {0.0, -0.0}}).table.size() == 2);
}

TEMPLATE_TEST_CASE("padding spreads no NaN", "[kernels]", float, double) {
  const GlobalCsr a{70'000, {0, 1, 1, 4}, {1, 0, 2, GENERATE(3, 69'999)}, {2, 1, 1, 1}};
  std::vector<TestType> x(a.cols, NAN);
  x[1] = 4;
  for (const Format format : own_formats()) {
    const auto y = multiply<TestType>(*make_local_matrix(device(), upload<TestType>(a), format), x, {9, 9, 9});
    CHECK(part_of(y, {0, 2}) == std::vector<TestType>{8, 0});
    CHECK(std::isnan(y[2]));
  }
}

TEST_CASE("auto slices even rows, and keeps uneven ones in CSR", "[kernels]") {
  const auto choice = [](const std::vector<Count>& lengths) {
    return make_local_matrix(device(), upload<double>(staircase(lengths)), Format::automatic)->format();
  };
  std::vector<Count> lengths(3200, 7);
  CHECK(choice(lengths) == Format::sell);
  lengths[5] = 500;
  CHECK(device().kernels<double>().longest_row(upload<double>(staircase(lengths))) == 500);
  CHECK(choice(lengths) == Format::csr);
  for (std::size_t row = 0; row < lengths.size(); ++row) lengths[row] = row % 32 == 0 ? 60 : 2;
  CHECK(choice(lengths) == Format::csr);
}

TEST_CASE("a format that would not fit is refused with its size", "[kernels]") {
  const auto why = [](const GlobalCsr& a, Format format, Device& on) {
    return refusal([&] { collectively(world(), [&] { make_local_matrix(on, upload<double>(a, on), format); }); });
  };
  std::vector<Count> lengths(1'000'000, 0);
  lengths[0] = 1'000'000;
  const GlobalCsr one_full_row = staircase(lengths, 0);
  CHECK_THAT(why(one_full_row, Format::ell, device()), has("would need 12.0 TB") && has("1,000,000 entries"));
  CHECK_THAT(why(one_full_row, Format::sell, *cpu::open_device(50'000'000)), has("would need 100.5 MB"));
}

TEMPLATE_TEST_CASE("packing and reductions", "[kernels]", float, double) {
  Kernels<TestType>& kernels = device().kernels<TestType>();
  const Buffer<LocalIndex> places(device(), std::vector<LocalIndex>{3, 0});
  Buffer<TestType> x(device(), std::vector<TestType>{1, 2, 3, -4});
  Buffer<TestType> packed(device(), 2);
  kernels.gather(x.view(), places.view(), packed.view());
  kernels.scatter_add(packed.view(), places.view(), x.view());
  CHECK(download(device(), x.view()) == std::vector<TestType>{2, 2, 3, -8});

  for (const Count size : {1, 255, 257, 300'001}) {
    std::vector<TestType> host(size, 2);
    host.back() = -6;
    const Buffer<TestType> clean(device(), host);
    CHECK(kernels.largest_magnitude(clean.view()) == 6);
    CHECK(kernels.sum_of_squares(clean.view(), 0.5) == static_cast<double>(size + 8));
    host[size / 2] = NAN;
    CHECK(std::isnan(kernels.largest_magnitude(Buffer<TestType>(device(), host).view())));
  }
}

}  // namespace dspmv::test
