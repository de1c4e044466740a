#pragma once

#include <filesystem>
#include <functional>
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

  /// Finds the binary of this key, or else stores what `compile()` gives. Processes take turns at that, so that only
  /// the first compiles; PoCL may also crash if two compile one program at once. It is empty if there is none and the
  /// folder is not writable.
  [[nodiscard]] Binary find_or_add(std::string_view key, const std::function<Binary()>& compile) const;

 private:
  [[nodiscard]] std::filesystem::path path_for(std::string_view key) const;

  /// Empty unless a whole one is there.
  [[nodiscard]] Binary find(std::string_view key) const;
  void store(std::string_view key, const Binary& binary) const;

  std::filesystem::path folder_;
};

}  // namespace dspmv::opencl
