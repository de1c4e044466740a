#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

namespace dspmv::opencl {

/// Compiled programs, a file for each, in dspmv/opencl under $XDG_CACHE_HOME or else ~/.cache. Any number of processes
/// may use it at once. No failure is an error, since the program can be compiled again.
class ProgramCache {
 public:
  using Binary = std::vector<unsigned char>;

  ProgramCache();
  explicit ProgramCache(std::filesystem::path folder) : folder_(std::move(folder)) {}

  /// It makes the folder if there is none.
  [[nodiscard]] bool is_writable() const;

  /// Empty unless a whole one was stored under this key.
  [[nodiscard]] Binary find(std::string_view key) const;

  void store(std::string_view key, const Binary& binary) const;

 private:
  [[nodiscard]] std::filesystem::path path_for(std::string_view key) const;

  std::filesystem::path folder_;
};

}  // namespace dspmv::opencl
