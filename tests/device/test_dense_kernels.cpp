// One rank, one device: the solvers' kernels against plain loops, on whole numbers where that makes them exact.

#include <cmath>
#include <numeric>

#include <Eigen/Core>

#include "core/standard.hpp"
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
  Buffer<Wide<T>> record{device(), Projection<T>{nullptr, count, width}.size()};

  Columns<T> columns() { return {v_on_device.data(), rows, stride, count}; }
  Block<T> block() { return {w_on_device.data(), rows, width}; }
  Projection<T> projection() { return {record.data(), count, width}; }
};

/// The matrix whose element (i, j) lies at i `down` + j `across`. It is complex for every T, which compiles faster.
template <Scalar T>
Eigen::MatrixXcd strided_matrix(const std::vector<T>& elements, Count rows, Count cols, Count down, Count across) {
  Eigen::MatrixXcd a(rows, cols);
  for (Count i = 0; i < rows; ++i) {
    for (Count j = 0; j < cols; ++j) a(i, j) = to_standard(C128(elements[(i * down) + (j * across)]));
  }
  return a;
}

/// 3 + 2i or 3, in device memory. The parts are not neighbours, as those of a DeviceComplex need not be.
template <Scalar T>
struct StoredCoefficient {
  Wide<T> value = number<Wide<T>>(3, 2);
  Buffer<double> parts{device(), std::vector<double>{2, NAN, 3}};

  [[nodiscard]] Coefficient<Wide<T>> coefficient() const {
    if constexpr (is_complex<T>) {
      return {Coefficient<double>(parts.data() + 2), Coefficient<double>(parts.data())};
    } else {
      return Coefficient<double>(parts.data() + 2);
    }
  }
};

}  // namespace

TEMPLATE_TEST_CASE("projections and combinations are exact", "[kernels][threads]", float, double, C64, C128) {
  using T = TestType;
  Vectors<T> given{GENERATE(0, 1, 257, 9001), GENERATE(0, 1, 8, 19), GENERATE(1, 2, block_width, 7, 12)};
  const auto [rows, count, width, stride] = std::tuple{given.rows, given.count, given.width, given.stride};
  CAPTURE(rows, count, width);
  const std::vector<T> image = whole_vector<T>(rows * width, given.random);
  const Buffer<T> image_on_device(device(), image);
  std::vector<Wide<T>> sums(given.projection().sums().size);
  for (Count row = 0; row < rows; ++row) {
    for (int i = 0; i < count + width; ++i) {
      const Wide<T> element = i < count ? given.v[i * stride + row] : given.w[row * width + i - count];
      for (int j = 0; j < width; ++j) sums[i * width + j] += conj(element) * image[row * width + j];
    }
  }
  kernels<T>().project(given.columns(), given.block(), {image_on_device.data(), rows, width}, given.projection());
  CHECK(download(device(), given.projection().sums()) == sums);

  const auto weight = number<Wide<T>>(-2, 1);
  for (Count k = 0; k < rows * width; ++k) {
    for (int i = 0; i < count; ++i) {
      given.w[k] += static_cast<T>(weight * given.v[i * stride + k / width] * sums[i * width + k % width]);
    }
  }
  kernels<T>().add_combination(given.columns(), given.projection(), weight, given.block());
  CHECK((download(device(), given.w_on_device.view()) == given.w));
}

TEMPLATE_TEST_CASE("a pass of Gram-Schmidt gives W = V C + Q R, at any width", "[kernels][threads]", float, double, C64,
                   C128) {
  using T = TestType;
  Vectors<T> given{GENERATE(300, 9001), GENERATE(0, 11), GENERATE(1, 3, block_width, 9, 40)};
  const auto [rows, count, width, stride] = std::tuple{given.rows, given.count, given.width, given.stride};
  CAPTURE(rows, count, width);
  // Columns with 16 elements each, in rows of their own, are orthonormal without rounding.
  for (Count k = 0; k < stride * count; ++k) {
    const T element = is_complex<T> && k % 3 == 0 ? number<T>(0, 0.25) : number<T>(0.25, 0);
    given.v[k] = k % stride / 16 == k / stride ? element : 0;
  }
  given.v_on_device = {device(), given.v};
  const int empty = width == 1 ? -1 : width / 2;
  for (Count row = 0; row < rows && empty >= 0; ++row) given.w[row * width + empty] = 0;
  given.w_on_device = {device(), given.w};

  Buffer<T> copy(device(), stride * width);
  kernels<T>().project(given.columns(), given.block(), given.block(), given.projection());
  kernels<T>().orthonormalize(given.columns(), given.projection(), given.block(), {copy.data(), rows, stride, width});

  const Eigen::MatrixXcd v = strided_matrix(given.v, rows, count, 1, stride);
  const Eigen::MatrixXcd w = strided_matrix(given.w, rows, width, width, 1);
  const Eigen::MatrixXcd q = strided_matrix(download(device(), given.w_on_device.view()), rows, width, width, 1);
  const Eigen::MatrixXcd small =
      strided_matrix(download(device(), given.record.view()), count + (2 * width), width, width, 1);
  Eigen::MatrixXcd identity = Eigen::MatrixXcd::Identity(width, width);
  if (empty >= 0) identity(empty, empty) = 0;

  constexpr auto bound = by_precision<T>(1e-5, 1e-12);
  CHECK((v.lazyProduct(small.topRows(count)) + q.lazyProduct(small.bottomRows(width)) - w).norm() <= bound * w.norm());
  CHECK((q.adjoint().lazyProduct(q) - identity).norm() <= bound);
  CHECK(v.adjoint().lazyProduct(q).norm() <= bound);
  CHECK(small.bottomRows(width).isUpperTriangular(0));
  CHECK(small.bottomRows(width).diagonal().imag().isZero(0));
  CHECK((strided_matrix(download(device(), copy.view()), rows, width, 1, stride) == q));
}

TEMPLATE_TEST_CASE("a rotation replaces the first columns", "[kernels][threads]", float, double, C64, C128) {
  // A GPU works in place on up to so many columns, and in stretches of 32 MiB beyond that.
  static constexpr int most = 128 / parts_in<TestType>;
  using Size = std::tuple<Count, int, int>;
  const auto [rows, count, kept] =
      GENERATE(Size{0, 3, 2}, Size{1, 31, 1}, Size{5, 3, 3}, Size{1000, 31, 30}, Size{300'000, 31, 1},
               Size{300'000, 31, 9}, Size{777, 70, 33}, Size{777, 90, 81}, Size{1001, most, most},
               Size{70'001, most + 2, most + 1}, Size{333, 301, 290});
  CAPTURE(rows, count, kept);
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

TEMPLATE_TEST_CASE("a rotation ignores what lies beyond its rows and columns", "[kernels]", float, double, C64, C128) {
  constexpr Count stride = 32;
  const auto poison = number<TestType>(NAN, NAN);
  std::vector<TestType> v(stride * 8, poison);
  for (const Count column : {0, 1, 2}) std::fill_n(&v[column * stride], 5, 1);
  Buffer<TestType> on_device(device(), v);
  const Buffer<TestType> s(device(), std::vector<TestType>{1, 2, 4, poison});
  kernels<TestType>().rotate({on_device.data(), 5, stride, 3}, s.view().slice({0, 3}), 1);
  v = download(device(), on_device.view());
  CHECK(std::vector(v.begin(), v.begin() + 5) == std::vector<TestType>(5, 7));
  CHECK(!is_finite(v[5]));
}

TEMPLATE_TEST_CASE("axpby comes with its squared norm, and dot is exact", "[kernels][threads]", float, double, C64,
                   C128) {
  using T = TestType;
  Vectors<T> given{GENERATE(0, 3, 70'001), 1, 1};
  Buffer<double> parts(device(), Count{2} * most_partial_sums);
  const auto total_of = [&](int count, Count first = 0) {
    const std::vector<double> host = download(device(), parts.view().slice({first, first + count}));
    return std::accumulate(host.begin(), host.end(), 0.0);
  };
  const View<T> x = given.columns()[0];
  const View<T> y = given.w_on_device.view();
  Wide<T> product = 0;
  for (Count i = 0; i < given.rows; ++i) product += conj(given.v[i]) * given.w[i];
  const int count = kernels<T>().dot(x, y, parts.data());
  CHECK(total_of(count) == real_part(product));
  if (is_complex<T>) CHECK(total_of(count, most_partial_sums) == imaginary_part(product));

  const StoredCoefficient<T> stored;
  const auto known = number<Wide<T>>(-2, 1);
  double squares = 0;
  for (Count i = 0; i < given.rows; ++i) {
    given.w[i] = static_cast<T>((stored.value * given.v[i]) + (known * given.w[i]));
    squares += squared_magnitude(given.w[i]);
  }
  CHECK(total_of(kernels<T>().axpby(stored.coefficient(), x, known, y, parts.data())) == squares);
  CHECK((download(device(), y) == given.w));
  CHECK(device().kernels<T>().sum_of_squares(y, 0.5) == squares / 4);

  for (Count i = 0; i < given.rows; ++i) given.w[i] = static_cast<T>((stored.value * given.w[i]) - given.v[i]);
  kernels<T>().axpby(-1, x, stored.coefficient(), y, nullptr);
  CHECK((download(device(), y) == given.w));
}

TEMPLATE_TEST_CASE("rows are divided, and their largest magnitudes kept", "[kernels]", float, double, C64, C128) {
  using T = TestType;
  constexpr double rounding = is_complex<T> ? by_precision<T>(2e-6, 4e-15) : 0;
  Vectors<T> given{GENERATE(0, 3, 70'001), 1, GENERATE(1, block_width)};
  std::vector<T> largest = given.v;
  for (T& element : largest) element = real_part(element);
  Buffer<T> largest_on_device(device(), largest);
  for (Count k = 0; k < given.rows * given.width; ++k) {
    const Standard<T> divisor = to_standard(given.v[k / given.width]);
    const Standard<T> quotient = std::abs(divisor) == 0 ? 0 : to_standard(given.w[k]) / divisor;
    given.w[k] = from_standard(quotient);
    largest[k / given.width] = std::max(real_part(largest[k / given.width]), std::abs(quotient));
  }
  kernels<T>().divide(given.block(), given.columns()[0]);
  CHECK(largest_distance(download(device(), given.w_on_device.view()), given.w) <= rounding);
  kernels<T>().keep_largest(given.block(), largest_on_device.view().slice({0, given.rows}));
  CHECK(largest_distance(download(device(), largest_on_device.view()), largest) <= rounding);
}

TEMPLATE_TEST_CASE("columns are interleaved, and elements scaled", "[kernels]", float, double, C64, C128) {
  const int width = GENERATE(1, 3, block_width);
  Vectors<TestType> given{GENERATE(0, 1001), width, width};
  for (Count k = 0; k < given.rows * width; ++k) given.w[k] = given.v[(k % width * given.stride) + (k / width)];
  kernels<TestType>().interleave(given.columns(), given.block());
  CHECK((download(device(), given.w_on_device.view()) == given.w));

  const View<TestType> y = given.w_on_device.view().slice({0, given.rows});
  for (Count i = 0; i < given.rows; ++i) given.w[i] *= given.v[i];
  kernels<TestType>().scale(given.columns()[0], y, y);
  CHECK((download(device(), given.w_on_device.view()) == given.w));
}

TEMPLATE_TEST_CASE("random elements have a mean square of 1/3, and no favoured phase", "[kernels]", float, double, C64,
                   C128) {
  constexpr Count size = 100'000;
  const Random random(3);
  Buffer<TestType> on_device(device(), size);
  kernels<TestType>().randomize(on_device.view(), random, 7);
  std::vector<TestType> expected;
  double mean_squared_magnitude = 0;
  Wide<TestType> mean_square = 0;
  for (Count i = 0; i < size; ++i) {
    const TestType element = expected.emplace_back(random_element<TestType>(random.at(7 + i)));
    mean_squared_magnitude += squared_magnitude(element) / double{size};
    mean_square += element * element / double{size};
  }
  CHECK((download(device(), on_device.view()) == expected));
  CHECK(std::abs(mean_squared_magnitude - (1.0 / 3)) < 0.01);
  if (is_complex<TestType>) CHECK(magnitude(mean_square) < 0.01);
}

TEMPLATE_TEST_CASE("Jacobi's method diagonalises a Hermitian matrix", "[kernels]", double, C128) {
  const int n = GENERATE(1, 2, 7, 70);
  Random random(n);
  std::vector<TestType> elements = uniform_vector<TestType>(Count{n} * n, random);
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j < i; ++j) elements[(i * n) + j] = conj(elements[(j * n) + i]);
    elements[(i * n) + i] = real_part(elements[(i * n) + i]);
  }
  const Diagonalization<TestType> found = kernels<TestType>().jacobi(elements, n, 1e-14, 30);
  const Eigen::MatrixXcd a = strided_matrix(elements, n, n, 1, n);
  const Eigen::MatrixXcd v = strided_matrix(found.vectors, n, n, 1, n);
  CHECK(found.is_converged);
  CHECK((a.lazyProduct(v) - v * Eigen::VectorXd::Map(found.values.data(), n).asDiagonal()).norm() <= 1e-12 * a.norm());
  CHECK(v.adjoint().lazyProduct(v).isIdentity(1e-12));
}

}  // namespace dspmv::test
