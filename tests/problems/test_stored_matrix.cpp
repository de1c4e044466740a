#include "device/cpu/backend.hpp"
#include "problems/stored_matrix.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/support.hpp"

namespace dspmv::test {
namespace {

/// No format makes it much smaller.
GlobalCsr<double> scattered_matrix() {
  Random random(1);
  GlobalCsr<double> a = whole_matrix({70'000, 70'000}, random, [](Index) { return 8; });
  for (double& value : a.values) value = random.signed_uniform();
  return a;
}

}  // namespace

TEST_CASE("rows that are kept make way for a second format", "[kernels]") {
  const GlobalCsr<double> whole = scattered_matrix();
  const Count bytes = csr_bytes<double>(whole.rows(), whole.entries());
  const Context small = context_with_room(bytes * 11 / 4, context().backend);
  StoredMatrix<double> a(on_devices(whole, Balance::rows, small), Lifetime::kept);

  const Count first = a.product(Orientation::transposed)->bytes();
  CHECK(a.csr().local.values.is_exclusive());  // so they are still on the device
  const Count second = a.product(Orientation::plain)->bytes();
  CHECK(small.device->room() >= bytes * 11 / 4 - first - second - bytes / 10);
  CHECK(small.device->peak_bytes() <= bytes * 11 / 4);
  CHECK((gathered(a.csr()) == whole));
}

TEST_CASE("a CPU that is short of room copies no rows to the memory that they are in", "[serial]") {
  const GlobalCsr<double> whole = scattered_matrix();
  const Count bytes = csr_bytes<double>(whole.rows(), whole.entries());
  Context small{world(), Backend::cpu, cpu::open_device(bytes * 3 / 2)};
  small.transport = make_mpi_transport(small.comm, *small.device);
  StoredMatrix<double> a(on_devices(whole, Balance::rows, small), Lifetime::kept);

  const double* values = a.csr().local.values.data();
  const Count transposed = a.product(Orientation::transposed)->bytes();
  CHECK(a.csr().local.values.data() == values);
  CHECK(small.device->room() <= bytes / 2 - transposed);
}

}  // namespace dspmv::test
