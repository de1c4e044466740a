#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace dspmv {

/// What was typed, for a job to judge. The values of the options have been assigned already.
struct Arguments {
  std::string_view job;
  std::vector<std::string> operands;
  std::vector<std::string_view> options;  ///< The names of those that were given.

  [[nodiscard]] bool has(std::string_view option) const;

  /// Refuses any of these options that was given, as without effect.
  void refuse_idle(std::initializer_list<std::string_view> idle, std::string_view reason) const;

  /// The operands, of which there must be one at least. `most` is 1 or 2.
  [[nodiscard]] std::vector<std::string> matrices(std::size_t most) const;
};

/// Blames a job's name among these words. They must have been refused already, since a file may have such a name.
void refuse_late_job(const std::vector<std::string>& words);

}  // namespace dspmv
