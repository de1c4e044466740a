// One rank, one device: the solvers' kernels against plain loops, on whole numbers where that makes them exact.

#include <cmath>

#include "device/kernels.hpp"
#include "dist/matrix.hpp"
#include "dist/panels.hpp"
#include "tests/catch.hpp"
#include "tests/support.hpp"

namespace dspmv::test {
namespace {

Device& device() {
  return *context().device;
}

template <Scalar T>
DenseKernels<T>& kernels() {
  return device().kernels<T>().dense();
}

/// Columns V and a block W, on the host and on the device.
template <Scalar T>
struct Vectors {
  Count rows;
  int count;
  int width;
  Random random{static_cast<std::uint64_t>(rows + count)};
  Count stride = ceil_div(rows, 32) * 32;
  std::vector<T> v = whole_vector<T>(stride * count, random);
  std::vector<T> w = whole_vector<T>(rows * width, random);
  Buffer<T> v_on_device{device(), v};
  Buffer<T> w_on_device{device(), w};
  Buffer<double> record{device(), Projection{nullptr, count, width}.size()};

  Columns<T> columns() { return {v_on_device.data(), rows, stride, count}; }
  Block<T> block() { return {w_on_device.data(), rows, width}; }
  Projection projection() { return {record.data(), count, width}; }
};

}  // namespace

TEMPLATE_TEST_CASE("projections and combinations are exact", "[kernels]", float, double) {
  Vectors<TestType> given{GENERATE(0, 1, 257, 9001), GENERATE(0, 1, 8, 19), GENERATE(1, block_width)};
  const auto [rows, count, width, stride] = std::tuple{given.rows, given.count, given.width, given.stride};
  CAPTURE(rows, count, width);
  std::vector<double> sums(given.projection().sums().size);
  for (Count row = 0; row < rows; ++row) {
    for (int i = 0; i < count + width; ++i) {
      const double element = i < count ? given.v[i * stride + row] : given.w[row * width + i - count];
      for (int j = 0; j < width; ++j) sums[i * width + j] += element * given.w[row * width + j];
    }
  }
  kernels<TestType>().project(given.columns(), given.block(), given.projection());
  CHECK(download(device(), given.projection().sums()) == sums);

  for (Count k = 0; k < rows * width; ++k) {
    for (int i = 0; i < count; ++i) {
      given.w[k] -= static_cast<TestType>(2 * given.v[i * stride + k / width] * sums[i * width + k % width]);
    }
  }
  kernels<TestType>().add_combination(given.columns(), given.projection(), -2, given.block());
  CHECK((download(device(), given.w_on_device.view()) == given.w));
}

TEMPLATE_TEST_CASE("a rotation replaces the first columns", "[kernels]", float, double) {
  const int kept = GENERATE(1, 30);
  Vectors<TestType> given{GENERATE(1, 1000, 300'000), 31, 1};
  const std::vector<TestType> s = whole_vector<TestType>(Count{given.count} * kept, given.random);
  std::vector<TestType> expected = given.v;
  for (int j = 0; j < kept; ++j) {
    TestType* column = &expected[j * given.stride];
    std::fill_n(column, given.rows, 0);
    for (int i = 0; i < given.count; ++i) {
      for (Count row = 0; row < given.rows; ++row) {
        column[row] += given.v[i * given.stride + row] * s[j * given.count + i];
      }
    }
  }
  kernels<TestType>().rotate(given.columns(), Buffer<TestType>(device(), s).view(), kept);
  CHECK((download(device(), given.v_on_device.view()) == expected));
}

TEMPLATE_TEST_CASE("a combination of two vectors comes with its squared norm", "[kernels]", float, double) {
  Vectors<TestType> given{GENERATE(0, 3, 70'001), 1, 1};
  double squares = 0;
  for (Count i = 0; i < given.rows; ++i) squares += std::pow(given.w[i] = 3 * given.v[i] - 2 * given.w[i], 2);
  const Buffer<Weights> weights(device(), std::vector<Weights>{{3, -2}});
  kernels<TestType>().combine(given.columns()[0], given.w_on_device.view(), weights.data(), given.record.data());
  CHECK((download(device(), given.w_on_device.view()) == given.w));
  CHECK(download_one(device(), given.record.data()) == squares);
}

TEMPLATE_TEST_CASE("the device transposes as the host does", "[kernels]", float, double) {
  Random random(GENERATE(range(0, 10)));
  const GlobalCsr a = arbitrary_matrix(random, 1500);
  const DeviceCsr<TestType> actual = device().kernels<TestType>().transpose(upload<TestType>(a));
  const DeviceCsr<TestType> expected = upload<TestType>(transposed(a));
  CHECK((download(device(), actual.starts.view()) == download(device(), expected.starts.view())));
  CHECK((download(device(), actual.columns.view()) == download(device(), expected.columns.view())));
  CHECK((download(device(), actual.values.view()) == download(device(), expected.values.view())));
}

TEST_CASE("the transpose of a tall matrix comes in panels only if it is scattered", "[kernels]") {
  constexpr Shape shape{2'200'000, 1000};
  Random random(1);
  const GlobalCsr scattered = whole_matrix(shape, random, [](Index row) { return row % 2; });
  const SplitMatrix<double> parts = split<double>(world(), spread(scattered));
  CHECK(panels_of_transpose(parts.owned).size() == 2);
  Csr<double> banded = parts.owned;
  std::ranges::sort(banded.columns);
  CHECK(panels_of_transpose(banded).size() == 1);

  PhaseClock clock;
  Matrix<double> a(context(), parts, Orientation::transposed, Format::automatic, clock);
  const int width = GENERATE(1, 3);
  const std::vector<double> x = whole_vector<double>(shape.rows * width, random);
  const std::vector<double> old_y = whole_vector<double>(shape.cols * width, random);
  Vector<double> y(context(), a.range(), old_y, width);
  a.apply({context(), a.domain(), x, width}, y, {2, -3});
  CHECK((y.local_part() == product(transposed(scattered), x, 2, -3, old_y, width)));
}

}  // namespace dspmv::test
