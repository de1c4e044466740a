// One rank, one device: the way from CSR on the host to a matrix that is ready for products.

#include "device/csr/transpose.hpp"
#include "device/kernels.hpp"
#include "device/panels.hpp"
#include "dist/matrix/matrix.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/support.hpp"

namespace dspmv::test {
namespace {

constexpr Shape tall_shape{2'200'000, 1000};  // its transpose takes two panels

GlobalCsr<double> scattered_from(Index first_row, Random& random) {
  return whole_matrix(tall_shape, random, [&](Index row) { return row < first_row ? 0 : row % 2; });
}

Matrix<double> transpose_on(const Context& where, const GlobalCsr<double>& a) {
  return Matrix<double>(on_devices(a, Balance::entries, where), Orientation::transposed);
}

void check_transposed_product(Matrix<double>& matrix, const GlobalCsr<double>& a, int width, Random& random) {
  const std::vector<double> x = whole_vector<double>(a.rows() * width, random);
  const std::vector<double> old_y = whole_vector<double>(a.cols * width, random);
  Vector<double> y(matrix.context(), matrix.range(), old_y, width);
  matrix.apply({matrix.context(), matrix.domain(), x, width}, y, {2, -3});
  CHECK((y.local_part() == product(transposed(a), x, 2, -3, old_y, width)));
}

}  // namespace

TEMPLATE_TEST_CASE("the device transposes as the host does", "[kernels]", float, double) {
  Random random(GENERATE(range(0, 10)));
  const GlobalCsr<double> a = arbitrary_matrix(random, 1500);
  const DeviceCsr<TestType> actual = transpose_block(device(), upload<TestType>(a));
  const DeviceCsr<TestType> expected = upload<TestType>(transposed(a));
  CHECK((download(device(), actual.starts.view()) == download(device(), expected.starts.view())));
  CHECK((download(device(), actual.columns.view()) == download(device(), expected.columns.view())));
  CHECK((download(device(), actual.values.view()) == download(device(), expected.values.view())));
}

TEST_CASE("the transpose of a tall matrix comes in panels only if it is scattered", "[kernels]") {
  Random random(1);
  const GlobalCsr<double> a = scattered_from(0, random);
  CHECK(panels_of_transpose(device(), upload<double>(a)).size() == 2);
  GlobalCsr<double> banded = a;
  std::ranges::sort(banded.columns);
  CHECK(panels_of_transpose(device(), upload<double>(banded)).size() == 1);

  Matrix<double> matrix = transpose_on(context(), a);
  for (const int width : {1, 3}) check_transposed_product(matrix, a, width, random);
}

TEST_CASE("an empty panel adds nothing, and does not name the format", "[kernels]") {
  Random random(1);
  const GlobalCsr<double> a = scattered_from(tall_shape.rows * 3 / 4, random);
  Matrix<double> matrix = transpose_on(context(), a);
  // CUDA finds it small. With OpenCL that depends on the device.
  const bool is_small = device().kernels<double>().is_small_for_slices(upload<double>(transposed(a)));
  CHECK(matrix.format() == (is_small ? "csr" : "sell"));
  if (context().backend != Backend::opencl) CHECK(is_small == (context().backend == Backend::cuda));
  check_transposed_product(matrix, a, 1, random);
}

TEST_CASE("the host transposes the panels for which the device has no room", "[kernels]") {
  constexpr Count capacity = 20'000'000;
  Random random(1);
  const GlobalCsr<double> a = scattered_from(0, random);
  const auto peak_with = [&](Count room) {
    const Context small = context_with_room(room, context().backend);
    Matrix<double> matrix = transpose_on(small, a);
    const Count peak = small.device->peak_bytes();
    check_transposed_product(matrix, a, 1, random);
    return peak;
  };
  CHECK(peak_with(capacity) <= capacity);
  CHECK(peak_with(100 * capacity) > capacity);
}

}  // namespace dspmv::test
