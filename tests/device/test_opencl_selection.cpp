// Which OpenCL devices a run takes, on hosts that these tests describe.

#include "device/opencl/selection.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/support.hpp"

namespace dspmv::test {
namespace {

using opencl::DeviceInfo;
using opencl::DeviceKind;
using Names = std::vector<std::string>;

DeviceInfo fit_device(const std::string& platform, const std::string& name, DeviceKind kind) {
  return {.platform = platform,
          .name = name,
          .kind = kind,
          .local_bytes = opencl::least_local_bytes,
          .most_items_in_group = opencl::largest_group,
          .has_float64 = true,
          .has_64_bit_atomics = true};
}

std::vector<DeviceInfo> workstation() {
  return {fit_device("PoCL", "cpu-zen", DeviceKind::other),
          fit_device("Intel OpenCL", "Iris", DeviceKind::integrated_gpu),
          fit_device("AMD APP", "gfx90a", DeviceKind::discrete_gpu),
          fit_device("AMD APP", "gfx942", DeviceKind::discrete_gpu)};
}

Names names_of(const std::vector<DeviceInfo>& devices) {
  Names names(devices.size());
  std::ranges::transform(devices, names.begin(), &DeviceInfo::name);
  return names;
}

Names selected(const std::vector<DeviceInfo>& devices, std::string_view text = "") {
  return names_of(opencl::select_devices(devices, text));
}

}  // namespace

TEST_CASE("without a name, OpenCL takes discrete GPUs, or other GPUs, or the first platform", "[serial]") {
  std::vector<DeviceInfo> devices = workstation();
  devices.push_back(fit_device("Mesa", "gfx90a again", DeviceKind::discrete_gpu));
  CHECK(selected(devices) == Names{"gfx90a", "gfx942"});
  devices.resize(2);
  CHECK(selected(devices) == Names{"Iris"});
  devices.back().kind = DeviceKind::other;
  CHECK(selected(devices) == Names{"cpu-zen"});
}

TEST_CASE("a text picks OpenCL devices by their platform or their name, in any case", "[serial]") {
  CHECK(selected(workstation(), "amd") == Names{"gfx90a", "gfx942"});
  CHECK(selected(workstation(), "GFX94") == Names{"gfx942"});
  CHECK(selected(workstation(), "pocl") == Names{"cpu-zen"});
  CHECK(selected(workstation(), "1 x GFX942 (amd app) with OpenCL") == Names{"gfx942"});
  CHECK(selected(workstation(), "cl") == Names{"cpu-zen", "Iris"});
  CHECK_THROWS_WITH(selected(workstation(), "H100"),
                    has("--device H100") && has("Iris (Intel OpenCL), gfx90a (AMD APP)"));
}

TEST_CASE("an OpenCL device that cannot run the kernels is left out, or refused with the cause", "[serial]") {
  std::vector<DeviceInfo> devices = workstation();
  devices[2].has_float64 = false;
  CHECK(selected(devices) == Names{"gfx942"});
  CHECK_THROWS_WITH(selected(devices, "gfx90a"), has("gfx90a (AMD APP) has no float64"));
  devices[3].has_64_bit_atomics = false;
  CHECK(selected(devices) == Names{"Iris"});
  CHECK_THROWS_WITH(selected(devices, "gfx942"), has("no 64-bit atomics"));
  devices[1].most_items_in_group /= 2;
  CHECK_THROWS_WITH(selected(devices),
                    has("Iris (Intel OpenCL) cannot run work-groups") && has("--device picks another"));
}

}  // namespace dspmv::test
