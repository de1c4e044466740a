#include "core/host_memory.hpp"

#include <filesystem>
#include <fstream>
#include <limits>
#include <memory>
#include <string>

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "core/control_groups.hpp"
#include "core/threads.hpp"

namespace dspmv {
namespace {

/// A line of /proc/self/status.
Count own_bytes(std::string_view key) {
  const std::string kibibytes = field_of("/proc/self/status", key);
  return kibibytes.empty() ? 0 : std::stoll(kibibytes) * 1024;
}

/// The lowest limit in `file` of this process's control group and of those above it.
Count group_limit(const std::string& hierarchy, std::string_view marker, const char* file) {
  Count bytes = std::numeric_limits<Count>::max();
  for (const std::filesystem::path& group : control_groups(hierarchy, marker)) {
    if (Count limit = 0; std::ifstream(group / file) >> limit) bytes = std::min(bytes, limit);
  }
  return bytes;
}

}  // namespace

Count host_memory_bytes() {
  return std::min({sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE), group_limit("cgroup", "0::", "memory.max"),
                   group_limit("cgroup/memory", ":memory:", "memory.limit_in_bytes")});
}

Count host_peak_bytes() {
  return own_bytes("VmHWM:");
}

Count host_resident_bytes() {
  return own_bytes("VmRSS:");
}

Count unused_process_limit() {
  Count bytes = std::numeric_limits<Count>::max();
  for (const auto& [resource, key] : {std::pair{RLIMIT_DATA, "VmData:"}, {RLIMIT_AS, "VmSize:"}}) {
    if (rlimit limit{}; getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) {
      bytes = std::min(bytes, static_cast<Count>(limit.rlim_cur) - own_bytes(key));
    }
  }
  return bytes;
}

void advise_huge_pages(void* memory, Count bytes) {
  constexpr std::size_t huge_page = 2U << 20U;
  std::size_t left = bytes;
  if (std::align(huge_page, huge_page, memory, left) != nullptr) madvise(memory, left, MADV_HUGEPAGE);
}

void touch_pages(void* memory, Count bytes) {
  constexpr Count page = 4096;
  const auto touch = [&](Range part) {
    for (Count at = part.begin; at < part.end; at += page) static_cast<volatile char*>(memory)[at] = 0;
  };
  if (ThreadPool::size() > 1) parallel_ranges(bytes, touch, Count{8} << 20U);
}

}  // namespace dspmv
