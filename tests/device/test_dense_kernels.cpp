// One rank, one device: the solvers' kernels against plain loops, on whole numbers where that makes them exact.

#include <cmath>

#include "device/kernels.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/support.hpp"

namespace dspmv::test {
namespace {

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

TEMPLATE_TEST_CASE("rows are divided, and their largest magnitudes kept", "[kernels]", float, double) {
  Vectors<TestType> given{GENERATE(0, 3, 70'001), 1, GENERATE(1, block_width)};
  for (Count k = 0; k < given.rows * given.width; ++k) {
    const TestType divisor = given.v[k / given.width];
    given.w[k] = divisor == 0 ? 0 : given.w[k] / divisor;
  }
  kernels<TestType>().divide(given.block(), given.columns()[0]);
  CHECK((download(device(), given.w_on_device.view()) == given.w));

  for (Count k = 0; k < given.rows * given.width; ++k) {
    given.v[k / given.width] = std::max(given.v[k / given.width], std::abs(given.w[k]));
  }
  kernels<TestType>().keep_largest(given.block(), given.columns()[0]);
  CHECK((download(device(), given.v_on_device.view()) == given.v));
}

}  // namespace dspmv::test
