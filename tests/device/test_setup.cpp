// One rank, one device: the way from CSR on the host to a matrix that is ready for products.

#include <thread>

#include "device/kernels.hpp"
#include "dist/matrix/matrix.hpp"
#include "dist/matrix/panels.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/support.hpp"

namespace dspmv::test {
namespace {

/// The real device, except that its kernels are still running when something next waits for them.
class LaggingDevice final : public Device {
 public:
  static constexpr std::chrono::duration<double> lag{0.1};

  LaggingDevice() : Device("lagging", device().room()) {}

  void copy(void* to, const void* from, Count bytes) override { device().copy(to, from, bytes); }
  void clear(void* memory, Count bytes) override { device().clear(memory, bytes); }
  std::unique_ptr<DeviceTimer> make_total_timer() override { return device().make_total_timer(); }
  std::unique_ptr<DeviceTimer> make_timer() override { return device().make_timer(); }

  void transfer(void* to, const void* from, Count bytes) override {
    if (bytes > 0) synchronize();
    device().transfer(to, from, bytes);
  }

  void synchronize() override {
    if (!std::exchange(is_busy_, false)) return;
    std::this_thread::sleep_for(lag);
    ++waits_;
  }

  const AllKernels& all_kernels() override {
    is_busy_ = true;
    return device().all_kernels();
  }

  [[nodiscard]] int waits() const { return waits_; }

 private:
  void* acquire(Count bytes) override { return ::operator new(bytes); }
  void release(void* memory) noexcept override { ::operator delete(memory); }

  bool is_busy_ = false;
  int waits_ = 0;
};

constexpr Shape tall_shape{2'200'000, 1000};  // its transpose takes two panels

GlobalCsr scattered_from(Index first_row, Random& random) {
  return whole_matrix(tall_shape, random, [&](Index row) { return row < first_row ? 0 : row % 2; });
}

Matrix<double> transpose_on(const Context& where, const GlobalCsr& a) {
  PhaseClock clock;
  return {where, split<double>(world(), spread(a)), Orientation::transposed, Format::automatic, clock};
}

void check_transposed_product(Matrix<double>& matrix, const GlobalCsr& a, int width, Random& random) {
  const std::vector<double> x = whole_vector<double>(a.rows() * width, random);
  const std::vector<double> old_y = whole_vector<double>(a.cols * width, random);
  Vector<double> y(matrix.context(), matrix.range(), old_y, width);
  matrix.apply({matrix.context(), matrix.domain(), x, width}, y, {2, -3});
  CHECK((y.local_part() == product(transposed(a), x, 2, -3, old_y, width)));
}

}  // namespace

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
  Random random(1);
  const GlobalCsr a = scattered_from(0, random);
  Csr<double> owned = split<double>(world(), spread(a)).owned;
  CHECK(panels_of_transpose(owned).size() == 2);
  std::ranges::sort(owned.columns);
  CHECK(panels_of_transpose(owned).size() == 1);

  Matrix<double> matrix = transpose_on(context(), a);
  for (const int width : {1, 3}) check_transposed_product(matrix, a, width, random);
}

TEST_CASE("an empty panel adds nothing, and does not name the format", "[kernels]") {
  Random random(1);
  const GlobalCsr a = scattered_from(tall_shape.rows * 3 / 4, random);
  Matrix<double> matrix = transpose_on(context(), a);
  CHECK(matrix.format() == Format::sell);
  check_transposed_product(matrix, a, 1, random);
}

TEST_CASE("the host transposes the panels for which the device has no room", "[serial]") {
  constexpr Count capacity = 20'000'000;
  Random random(1);
  const GlobalCsr a = scattered_from(0, random);
  const auto peak_with = [&](Count room) {
    const Context small = context_with_room(room);
    Matrix<double> matrix = transpose_on(small, a);
    const Count peak = small.device->peak_bytes();
    check_transposed_product(matrix, a, 1, random);
    return peak;
  };
  CHECK(peak_with(capacity) <= capacity);
  CHECK(peak_with(100 * capacity) > capacity);
}

TEST_CASE("building a format counts as set-up, however late the device finishes it", "[serial]") {
  const Context lagging{.comm = world(), .device = std::make_unique<LaggingDevice>()};
  PhaseClock clock;
  const Matrix<double> a(lagging, split<double>(world(), spread(load("gen:poisson5:9x9"))),
                         GENERATE(Orientation::plain, Orientation::transposed), Format::automatic, clock);
  const int waits = dynamic_cast<const LaggingDevice&>(*lagging.device).waits();
  CHECK(waits >= 2);
  CHECK(clock.seconds(Phase::setup) >= waits * LaggingDevice::lag.count());
}

}  // namespace dspmv::test
