#include "device/opencl/program_cache.hpp"

#include <cstdlib>
#include <fstream>
#include <iterator>

#include <fmt/format.h>
#include <unistd.h>

#include "core/comm.hpp"

namespace dspmv::opencl {
namespace {

/// Empty for a user without a home.
std::filesystem::path users_cache() {
  for (const auto& [variable, below] : {std::pair("XDG_CACHE_HOME", ""), std::pair("HOME", ".cache")}) {
    const char* value = std::getenv(variable);  // NOLINT(concurrency-mt-unsafe): no other thread sets one
    if (value != nullptr && *value == '/') return std::filesystem::path(value) / below / "dspmv" / "opencl";
  }
  return {};
}

/// The first line of a file. A driver may crash on a damaged binary.
std::string checksum_of(std::string_view key, const ProgramCache::Binary& binary) {
  std::string whole(key);
  whole.append(binary.begin(), binary.end());
  return fmt::format("{:016x}", std::hash<std::string>()(whole));
}

}  // namespace

ProgramCache::ProgramCache() : folder_(users_cache()) {}

bool ProgramCache::is_writable() const {
  std::error_code ignored;
  std::filesystem::create_directories(folder_, ignored);
  return access(folder_.c_str(), W_OK) == 0;
}

std::filesystem::path ProgramCache::path_for(std::string_view key) const {
  return folder_ / fmt::format("{:016x}", std::hash<std::string_view>()(key));
}

ProgramCache::Binary ProgramCache::find(std::string_view key) const {
  if (folder_.empty()) return {};
  std::ifstream file(path_for(key), std::ios::binary);
  std::string checksum;
  if (!std::getline(file, checksum)) return {};
  Binary binary(std::istreambuf_iterator<char>(file), {});
  return checksum == checksum_of(key, binary) ? binary : Binary();
}

void ProgramCache::store(std::string_view key, const Binary& binary) const {
  if (binary.empty() || !is_writable()) return;
  // By a rename, so that another rank finds the file whole or not at all.
  const std::filesystem::path draft = fmt::format("{}.{}.{}", path_for(key).string(), host_name(), getpid());
  std::ofstream file(draft, std::ios::binary);
  file << checksum_of(key, binary) << '\n';
  file.write(reinterpret_cast<const char*>(binary.data()), std::ssize(binary));
  file.close();
  std::error_code ignored;
  if (file) std::filesystem::rename(draft, path_for(key), ignored);
  std::filesystem::remove(draft, ignored);
}

}  // namespace dspmv::opencl
