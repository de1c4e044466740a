// One rank, one device: every format against the plain product.

#include <cmath>

#include "device/baselines/baselines.hpp"
#include "device/cpu/backend.hpp"
#include "device/kernels.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/local_products.hpp"

namespace dspmv::test {

TEMPLATE_TEST_CASE("every format multiplies arbitrary matrices exactly", "[kernels]", float, double, C64, C128) {
  Random random(GENERATE(range(0, 30)));
  check_products<TestType>(arbitrary_matrix<Wide<TestType>>(random, 1500));
}

TEST_CASE("a device without room says so, and works on", "[kernels]") {
  const auto ask_for_too_much = [] { collectively(world(), [] { return Buffer<double>(device(), Count{1} << 47U); }); };
  const char* cause = context().backend == Backend::opencl ? "in one allocation" : "more, after a peak of";
  CHECK_THAT(refusal(ask_for_too_much, Status::failed), has("memory") && has(cause));
  check_products<double>(staircase({3, 0, 40}));
}

TEMPLATE_TEST_CASE("a product adds a multiple of x in the same pass", "[kernels]", float, double, C64, C128) {
  const int width = GENERATE(1, block_width);
  Random random(width);
  const auto a =
      whole_matrix<Wide<TestType>>({900, 900}, random, [&](Index row) { return row == 7 ? 800 : random.below(9); });
  const std::vector<TestType> x = whole_vector<TestType>(a.cols * width, random);
  for (const Format format : own_formats()) {
    const auto matrix = make_local_matrix(device(), upload<TestType>(a), format);
    CHECK((multiply(*matrix, x, x, {2, -1, 5}, width) == product(a, x, 2, 4, x, width)));
  }
}

TEMPLATE_TEST_CASE("every format tells the adjoint from the transpose", "[kernels]", C64, C128) {
  Random random(1);
  const auto a = whole_matrix<C128>({300, 200}, random, [](Index row) { return row % 40; });
  const std::vector<TestType> x = whole_vector<TestType>(a.rows(), random);
  const DeviceCsr<TestType> shared = upload<TestType>(a);  // which must not be conjugated in place
  for (const Format format : own_formats()) {
    for (const Orientation orientation : {Orientation::adjoint, Orientation::transposed}) {
      const auto matrix = make_local_matrix(device(), shared.share(), format, orientation);
      CHECK((multiply(*matrix, x, std::vector<TestType>(a.cols)) == product(oriented(a, orientation), x)));
    }
  }
}

TEMPLATE_TEST_CASE("cuSPARSE tells the adjoint from the transpose", "[cusparse]", C64, C128) {
  using baselines::Transposition;
  Random random(1);
  const auto a = whole_matrix<C128>({300, 200}, random, [](Index row) { return row % 40; });
  const std::vector<TestType> x = whole_vector<TestType>(a.rows(), random);
  const DeviceCsr<TestType> shared = upload<TestType>(a);
  for (const Transposition how : {Transposition::copy, Transposition::in_place}) {
    const auto convert = baselines::converter_for<TestType>(context(), baselines::Spmv::cusparse, how);
    for (const Orientation orientation : {Orientation::adjoint, Orientation::transposed}) {
      CHECK((multiply(*convert(shared.share(), orientation), x, std::vector<TestType>(a.cols)) ==
             product(oriented(a, orientation), x)));
    }
  }
}

// Apart from our own kernels, since racecheck reports hazards inside cuSPARSE's csrmv_v3_kernel.
TEMPLATE_TEST_CASE("the baselines multiply arbitrary matrices exactly", "[cusparse]", float, double, C64, C128) {
  Random random(GENERATE(range(0, 30)));
  using baselines::Spmv;
  const auto a = arbitrary_matrix<Wide<TestType>>(random, 1500);
  for (const Spmv baseline : {Spmv::cusparse, Spmv::cusparse_alg2, Spmv::cusparse_sell}) {
    check_products<TestType>(a, baselines::converter_for<TestType>(context(), baseline),
                             baseline != Spmv::cusparse_sell);
  }
}

TEMPLATE_TEST_CASE("rows that end on every kind of boundary of a CSR tile", "[kernels]", float, double, C64, C128) {
  const Count edge = GENERATE(24, 32, 128, 256, 384, 768, 1024, 2048, 32 * 1024, 129 * 1024);
  for (const Count length : {edge - 1, edge, edge + 1}) {
    check_products<TestType>(staircase({length}), {Format::csr});
    check_products<TestType>(staircase({0, length, 0, 0, length, 1, length, 0}), {Format::csr});
  }
  for (const Count length : {0, 1}) {
    check_products<TestType>(staircase(std::vector<Count>(edge, length)), {Format::csr});
  }
}

TEST_CASE("CSR with many tiles, and rows of any length side by side", "[kernels]") {
  constexpr Count entries = 3'200'000;
  Random random(entries);
  std::vector<Count> lengths;
  for (Count total = 0; total < entries; total += lengths.back()) {
    // Multiples of 128 make many rows end with a tile.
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

TEMPLATE_TEST_CASE("padding spreads no NaN", "[kernels]", float, double, C64, C128) {
  const GlobalCsr<double> a{70'000, {0, 1, 1, 4}, {1, 0, 2, GENERATE(3, 69'999)}, {2, 1, 1, 1}};
  std::vector<TestType> x(a.cols, NAN);
  x[1] = 4;
  for (const Format format : own_formats()) {
    const auto y = multiply<TestType>(*make_local_matrix(device(), upload<TestType>(a), format), x, {9, 9, 9});
    CHECK(part_of(y, {0, 2}) == std::vector<TestType>{8, 0});
    CHECK(!is_finite(y[2]));
  }
}

TEST_CASE("auto takes slices, unless they are much padded or would not fit", "[kernels]") {
  const auto choice = [](const std::vector<Count>& lengths, Device& on) {
    return make_local_matrix(on, upload<double>(staircase(lengths, 1000, 5000), on), Format::automatic)->format();
  };
  const std::unique_ptr<Device> host = cpu::open_device(Count{1} << 30U);  // a GPU keeps so small a matrix in CSR
  std::vector<Count> lengths(3200, 7);
  lengths[5] = 5000;
  CHECK(choice(lengths, *host) == "sell");
  CHECK(choice(lengths, *cpu::open_device(600'000)) == "csr");
  // Each of these rows becomes a piece of two steps, the second with one entry.
  for (std::size_t row = 0; row < lengths.size(); ++row) lengths[row] = row % 5 == 0 ? 33 : 0;
  CHECK(choice(lengths, *host) == "csr");
}

TEST_CASE("a format that would not fit is refused with its size", "[kernels]") {
  const auto why = [](const GlobalCsr<double>& a, Format format, Device& on) {
    return refusal([&] { collectively(world(), [&] { make_local_matrix(on, upload<double>(a, on), format); }); });
  };
  std::vector<Count> lengths(1'000'000, 0);
  lengths[0] = 1'000'000;
  const GlobalCsr<double> one_full_row = staircase(lengths, 0);
  CHECK_THAT(why(one_full_row, Format::ell, device()), has("would need 12.0 TB") && has("1,000,000 entries"));
  CHECK_THAT(why(one_full_row, Format::sell, *cpu::open_device(21'000'000)),
             has("would need 1.") && has("beside the CSR"));
}

TEMPLATE_TEST_CASE("packing and reductions", "[kernels]", float, double, C64, C128) {
  Kernels<TestType>& kernels = device().kernels<TestType>();
  const Buffer<LocalIndex> places(device(), std::vector<LocalIndex>{3, 0});
  Buffer<TestType> x(device(), std::vector<TestType>{1, 2, 3, -4});
  Buffer<TestType> packed(device(), 2);
  kernels.gather(x.view(), places.view(), packed.view());
  kernels.scatter_add(packed.view(), places.view(), x.view());
  CHECK(download(device(), x.view()) == std::vector<TestType>{2, 2, 3, -8});

  for (const Count size : {1, 255, 257, 300'001}) {
    std::vector<TestType> host(size, 2);
    host.back() = number<TestType>(is_complex<TestType> ? 0 : -6, -6);
    const Buffer<TestType> clean(device(), host);
    CHECK(kernels.largest_magnitude(clean.view()) == 6);
    CHECK(kernels.sum_of_squares(clean.view(), 0.5) == static_cast<double>(size + 8));
    host[size / 2] = number<TestType>(is_complex<TestType> ? 1 : NAN, NAN);
    CHECK(std::isnan(kernels.largest_magnitude(Buffer<TestType>(device(), host).view())));
  }
}

TEMPLATE_TEST_CASE("packing takes whole rows of a block", "[kernels]", float, double, C64, C128) {
  const int width = GENERATE(3, 4, 8);
  std::vector<TestType> rows(Count{5} * width);
  std::ranges::generate(rows, [i = 0]() mutable { return number<TestType>(i++, 1); });
  const std::vector<LocalIndex> places{4, 0, 2, 4};
  std::vector<TestType> expected;
  for (const Count place : places) std::copy_n(&rows[place * width], width, std::back_inserter(expected));

  const Buffer<TestType> x(device(), rows);
  Buffer<TestType> packed(device(), std::ssize(expected));
  device().kernels<TestType>().gather({x.data(), 5, width}, Buffer<LocalIndex>(device(), places).view(),
                                      {packed.data(), std::ssize(places), width});
  CHECK(download(device(), packed.view()) == expected);
}

}  // namespace dspmv::test
