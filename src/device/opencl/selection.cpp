#include "device/opencl/selection.hpp"

#include <cctype>

#include <fmt/ranges.h>

#include "core/error.hpp"
#include "core/text.hpp"

namespace dspmv::opencl {
namespace {

bool holds_in_any_case(std::string_view whole, std::string_view part) {
  const auto lower = [](unsigned char letter) { return std::tolower(letter); };
  return !std::ranges::search(whole, part, {}, lower, lower).empty();
}

/// Empty if it can run the kernels.
std::string shortcoming_of(const DeviceInfo& device) {
  if (!device.has_float64) return "has no float64 (cl_khr_fp64), in which even --precision f32 adds its long sums";
  if (!device.has_64_bit_atomics) return "has no 64-bit atomics (cl_khr_int64_base_atomics)";
  if (device.most_items_in_group < largest_group || device.local_bytes < least_local_bytes) {
    return fmt::format("cannot run work-groups of {} items with {} KiB of local memory", largest_group,
                       least_local_bytes >> 10U);
  }
  return "";
}

bool is_unfit(const DeviceInfo& device) {
  return !shortcoming_of(device).empty();
}

}  // namespace

std::string DeviceInfo::title() const {
  return fmt::format("{} ({})", name, platform);
}

std::vector<DeviceInfo> select_devices(std::vector<DeviceInfo> all, std::string_view text) {
  std::vector<std::string> titles(all.size());
  std::ranges::transform(all, titles.begin(), &DeviceInfo::title);
  const std::string listing = fmt::format("this rank sees {}", fmt::join(titles, ", "));
  const bool has_gpu = std::ranges::any_of(all, [](const DeviceInfo& one) { return one.kind != DeviceKind::other; });
  const std::string first_platform = all.front().platform;
  std::erase_if(all, [&](const DeviceInfo& device) {
    // The summary gives more than the title.
    if (!text.empty()) return !holds_in_any_case(device.title(), text) && !holds_in_any_case(text, device.title());
    return has_gpu ? device.kind == DeviceKind::other : device.platform != first_platform;
  });
  if (all.empty()) {
    throw bad_input("--device {}: no OpenCL platform or device has such a name; {}", printable(text), listing);
  }
  if (std::ranges::all_of(all, is_unfit)) {
    throw failure("the OpenCL device {} {}{}", all.front().title(), shortcoming_of(all.front()),
                  titles.size() > all.size() ? "; --device picks another, and " + listing : "");
  }
  std::erase_if(all, is_unfit);
  if (text.empty()) {
    // Two platforms may offer the same card.
    const DeviceInfo best = *std::ranges::max_element(all, {}, &DeviceInfo::kind);
    std::erase_if(all, [&](const DeviceInfo& one) { return one.kind != best.kind || one.platform != best.platform; });
  }
  return all;
}

}  // namespace dspmv::opencl
