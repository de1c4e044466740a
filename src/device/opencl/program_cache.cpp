#include "device/opencl/program_cache.hpp"

#include <cerrno>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <memory>
#include <thread>

#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include "core/comm.hpp"
#include "core/waiting.hpp"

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

/// Holds a lock on the file while it is open. It goes without one where the file system has none, or if the holder
/// takes longer than any compiler does.
auto lock_file(const std::string& path) {
  using namespace std::chrono_literals;
  constexpr auto close = [](std::FILE* file) { std::fclose(file); };
  std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(path.c_str(), "ae"));
  const auto deadline = std::chrono::steady_clock::now() + 60s;
  while (file && flock(fileno(file.get()), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK &&
         std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(20ms);
    Waiting::note_progress();
  }
  return file;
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

ProgramCache::Binary ProgramCache::find_or_add(std::string_view key, const std::function<Binary()>& compile) const {
  Binary binary = find(key);
  if (!binary.empty() || !is_writable()) return binary;
  const auto lock = lock_file(path_for(key).string() + ".lock");
  binary = find(key);
  if (binary.empty()) store(key, binary = compile());
  return binary;
}

void ProgramCache::store(std::string_view key, const Binary& binary) const {
  if (binary.empty()) return;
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
