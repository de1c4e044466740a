#include "core/host_memory.hpp"

#include <filesystem>
#include <fstream>
#include <memory>
#include <string>

#include <sys/mman.h>
#include <unistd.h>

namespace dspmv {
namespace {

/// What follows `key` on the line of `file` that starts with it.
std::string field_of(const char* file, std::string_view key) {
  std::ifstream in(file);
  for (std::string line; std::getline(in, line);) {
    if (line.starts_with(key)) return line.substr(key.size());
  }
  return {};
}

}  // namespace

Count host_memory_bytes() {
  Count bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  std::filesystem::path group = "/sys/fs";
  for (const auto& level : std::filesystem::path("cgroup" + field_of("/proc/self/cgroup", "0::"))) {
    group /= level;
    if (Count limit = 0; std::ifstream(group / "memory.max") >> limit) bytes = std::min(bytes, limit);
  }
  return bytes;
}

Count host_peak_bytes() {
  const std::string kibibytes = field_of("/proc/self/status", "VmHWM:");
  return kibibytes.empty() ? 0 : std::stoll(kibibytes) * 1024;
}

void advise_huge_pages(void* memory, Count bytes) {
  constexpr std::size_t huge_page = 2U << 20U;
  std::size_t left = bytes;
  if (std::align(huge_page, huge_page, memory, left) != nullptr) madvise(memory, left, MADV_HUGEPAGE);
}

}  // namespace dspmv
