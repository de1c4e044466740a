#pragma once

// What Linux says of this process, and of the limits that SLURM and containers set on it.

#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

namespace dspmv {

/// What follows `key` on the first line of `file` that has it.
inline std::string field_of(const char* file, std::string_view key) {
  std::ifstream in(file);
  for (std::string line; std::getline(in, line);) {
    if (const std::size_t at = line.find(key); at != std::string::npos) return line.substr(at + key.size());
  }
  return {};
}

/// The folders of this process's control group and of those above it. `marker` names the hierarchy in /proc.
inline std::vector<std::filesystem::path> control_groups(const std::string& hierarchy, std::string_view marker) {
  std::vector<std::filesystem::path> folders;
  std::filesystem::path group = "/sys/fs";
  for (const auto& level : std::filesystem::path(hierarchy + field_of("/proc/self/cgroup", marker))) {
    folders.push_back(group /= level);
  }
  return folders;
}

}  // namespace dspmv
