#pragma once

#include <string>
#include <vector>

namespace dspmv {

/// The program's name, then its arguments.
using Command = std::vector<std::string>;

/// Each --option=value as two words.
inline Command with_values_apart(const Command& command) {
  Command words;
  for (const std::string& word : command) {
    const std::size_t equals = word.starts_with("--") ? word.find('=') : std::string::npos;
    words.push_back(word.substr(0, equals));
    if (equals != std::string::npos) words.push_back(word.substr(equals + 1));
  }
  return words;
}

}  // namespace dspmv
