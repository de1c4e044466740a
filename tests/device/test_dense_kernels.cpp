// One rank, one device: the solvers' kernels against plain loops, on whole numbers where that makes them exact.

#include <cmath>
#include <numeric>

#include <Eigen/Core>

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
  Buffer<double> record{device(), Projection<T>{nullptr, count, width}.size()};

  Columns<T> columns() { return {v_on_device.data(), rows, stride, count}; }
  Block<T> block() { return {w_on_device.data(), rows, width}; }
  Projection<T> projection() { return {record.data(), count, width}; }
};

}  // namespace

TEMPLATE_TEST_CASE("projections and combinations are exact", "[kernels][threads]", float, double) {
  Vectors<TestType> given{GENERATE(0, 1, 257, 9001), GENERATE(0, 1, 8, 19), GENERATE(1, 2, block_width, 7, 12)};
  const auto [rows, count, width, stride] = std::tuple{given.rows, given.count, given.width, given.stride};
  CAPTURE(rows, count, width);
  const std::vector<TestType> image = whole_vector<TestType>(rows * width, given.random);
  const Buffer<TestType> image_on_device(device(), image);
  std::vector<double> sums(given.projection().sums().size);
  for (Count row = 0; row < rows; ++row) {
    for (int i = 0; i < count + width; ++i) {
      const double element = i < count ? given.v[i * stride + row] : given.w[row * width + i - count];
      for (int j = 0; j < width; ++j) sums[i * width + j] += element * image[row * width + j];
    }
  }
  kernels<TestType>().project(given.columns(), given.block(), {image_on_device.data(), rows, width},
                              given.projection());
  CHECK(download(device(), given.projection().sums()) == sums);

  for (Count k = 0; k < rows * width; ++k) {
    for (int i = 0; i < count; ++i) {
      given.w[k] -= static_cast<TestType>(2 * given.v[i * stride + k / width] * sums[i * width + k % width]);
    }
  }
  kernels<TestType>().add_combination(given.columns(), given.projection(), -2, given.block());
  CHECK((download(device(), given.w_on_device.view()) == given.w));
}

TEMPLATE_TEST_CASE("a pass of Gram-Schmidt gives W = V C + Q R, at any width", "[kernels][threads]", float, double) {
  Vectors<TestType> given{GENERATE(300, 9001), GENERATE(0, 11), GENERATE(1, 3, block_width, 9, 40)};
  const auto [rows, count, width, stride] = std::tuple{given.rows, given.count, given.width, given.stride};
  CAPTURE(rows, count, width);
  // Columns with 16 elements each, in rows of their own, are orthonormal without rounding.
  for (Count k = 0; k < stride * count; ++k) given.v[k] = k % stride / 16 == k / stride ? 0.25 : 0;
  given.v_on_device = {device(), given.v};
  const int empty = width == 1 ? -1 : width / 2;
  for (Count row = 0; row < rows && empty >= 0; ++row) given.w[row * width + empty] = 0;
  given.w_on_device = {device(), given.w};

  Buffer<TestType> copy(device(), stride * width);
  kernels<TestType>().project(given.columns(), given.block(), given.block(), given.projection());
  kernels<TestType>().orthonormalize(given.columns(), given.projection(), given.block(),
                                     {copy.data(), rows, stride, width});

  using RowByRow = Eigen::Matrix<TestType, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  const Eigen::OuterStride<> apart(stride);
  const std::vector<TestType> result = download(device(), given.w_on_device.view());
  const std::vector<TestType> copied = download(device(), copy.view());
  const std::vector<double> record = download(device(), given.record.view());
  const Eigen::MatrixXd v = Eigen::MatrixX<TestType>::Map(given.v.data(), rows, count, apart).template cast<double>();
  const Eigen::MatrixXd w = RowByRow::Map(given.w.data(), rows, width).template cast<double>();
  const Eigen::MatrixXd q = RowByRow::Map(result.data(), rows, width).template cast<double>();
  const Eigen::MatrixXd small = Eigen::MatrixXd::Map(record.data(), width, count + (2 * width)).transpose();
  Eigen::MatrixXd identity = Eigen::MatrixXd::Identity(width, width);
  if (empty >= 0) identity(empty, empty) = 0;

  constexpr auto bound = by_precision<TestType>(1e-5, 1e-12);
  CHECK((v.lazyProduct(small.topRows(count)) + q.lazyProduct(small.bottomRows(width)) - w).norm() <= bound * w.norm());
  CHECK((q.transpose().lazyProduct(q) - identity).norm() <= bound);
  CHECK(v.transpose().lazyProduct(q).norm() <= bound);
  CHECK(small.bottomRows(width).isUpperTriangular(0));
  CHECK((Eigen::MatrixX<TestType>::Map(copied.data(), rows, width, apart).template cast<double>() == q));
}

TEMPLATE_TEST_CASE("a rotation replaces the first columns", "[kernels][threads]", float, double) {
  // A GPU works in place on up to 128 columns, and in stretches of 32 MiB beyond that.
  using Size = std::tuple<Count, int, int>;
  const auto [rows, count, kept] = GENERATE(
      Size{0, 3, 2}, Size{1, 31, 1}, Size{5, 3, 3}, Size{1000, 31, 30}, Size{300'000, 31, 1}, Size{300'000, 31, 9},
      Size{777, 70, 33}, Size{777, 90, 81}, Size{1001, 128, 128}, Size{70'001, 130, 129}, Size{333, 301, 290});
  Vectors<TestType> given{rows, count, 1};
  const std::vector<TestType> s = whole_vector<TestType>(Count{given.count} * kept, given.random);
  std::vector<TestType> expected = given.v;
  for (int j = 0; j < kept; ++j) {
    TestType* column = expected.data() + (j * given.stride);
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

TEMPLATE_TEST_CASE("a rotation ignores what lies beyond its rows and columns", "[kernels]", float, double) {
  constexpr Count stride = 32;
  std::vector<TestType> v(stride * 8, NAN);
  for (const Count column : {0, 1, 2}) std::fill_n(&v[column * stride], 5, 1);
  Buffer<TestType> on_device(device(), v);
  const Buffer<TestType> s(device(), std::vector<TestType>{1, 2, 4, NAN});
  kernels<TestType>().rotate({on_device.data(), 5, stride, 3}, s.view().slice({0, 3}), 1);
  v = download(device(), on_device.view());
  CHECK(std::vector(v.begin(), v.begin() + 5) == std::vector<TestType>(5, 7));
  CHECK(std::isnan(v[5]));
}

TEMPLATE_TEST_CASE("axpby comes with its squared norm, and dot is exact", "[kernels][threads]", float, double) {
  Vectors<TestType> given{GENERATE(0, 3, 70'001), 1, 1};
  Buffer<double> parts(device(), most_partial_sums);
  const auto total_of = [&](int count) {
    const std::vector<double> host = download(device(), parts.view().slice({0, count}));
    return std::accumulate(host.begin(), host.end(), 0.0);
  };
  const View<TestType> x = given.columns()[0];
  const View<TestType> y = given.w_on_device.view();
  CHECK(total_of(kernels<TestType>().dot(x, y, parts.data())) ==
        std::inner_product(given.w.begin(), given.w.end(), given.v.begin(), 0.0));

  double squares = 0;
  for (Count i = 0; i < given.rows; ++i) squares += std::pow(given.w[i] = 3 * given.v[i] - 2 * given.w[i], 2);
  const Buffer<double> three(device(), std::vector{3.0});
  CHECK(total_of(kernels<TestType>().axpby(Coefficient<double>(three.data()), x, -2, y, parts.data())) == squares);
  CHECK((download(device(), y) == given.w));

  for (Count i = 0; i < given.rows; ++i) given.w[i] = 3 * given.w[i] - given.v[i];
  kernels<TestType>().axpby(-1, x, Coefficient<double>(three.data()), y, nullptr);
  CHECK((download(device(), y) == given.w));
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
