#pragma once

// Which OpenCL devices a run may take.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "device/gpu_binding.hpp"

namespace dspmv::opencl {

// What the kernels need. OpenCL 1.2 promises so much local memory, and every GPU allows work-groups of this size.
inline constexpr int largest_group = 256;
inline constexpr Count least_local_bytes = Count{32} << 10U;

enum class DeviceKind : std::uint8_t { other, integrated_gpu, discrete_gpu };

struct DeviceInfo {
  void* handle = nullptr;  ///< Its cl_device_id.
  std::string platform{};
  std::string name{};
  std::string version{};  ///< Of its platform and its driver.
  DeviceKind kind = DeviceKind::other;
  Uuid uuid{};  ///< Made from its host and its address there, unless it has one.
  bool has_own_uuid = false;
  Count bytes = 0;
  Count largest_allocation = 0;
  Count local_bytes = 0;
  Count most_items_in_group = 0;
  int compute_units = 0;
  bool has_float64 = false;
  bool has_64_bit_atomics = false;

  [[nodiscard]] std::string title() const;
};

/// Those whose platform or name holds `text`, in any case. Without a text they are the first platform's among the
/// discrete GPUs, or else among the other GPUs, or else among all. It leaves out those that cannot run the kernels, and
/// throws, with the cause, if none remains.
std::vector<DeviceInfo> select_devices(std::vector<DeviceInfo> all, std::string_view text);

}  // namespace dspmv::opencl
