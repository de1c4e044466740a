#pragma once

#include <fstream>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/error.hpp"
#include "core/types.hpp"

namespace dspmv {

/// Reads the lines of a text file that begin within a range of bytes, so that ranks can split a file anywhere.
class LineReader {
 public:
  LineReader(const std::string& path, Range bytes);

  /// Without its line feed. Valid until the next call.
  std::optional<std::string_view> next();

  /// Of the first byte after the last line that was read.
  [[nodiscard]] Count offset() const { return buffer_offset_ + cursor_; }

  /// Bad input that names the file and the last line that was read.
  [[nodiscard]] Error error(std::string_view problem) const;

 private:
  bool refill();

  std::string path_;
  std::ifstream in_;
  Count end_;
  Count line_offset_ = 0;
  Count buffer_offset_;
  Count cursor_ = 0;
  std::string buffer_;
};

/// Takes the words of a line one by one.
class Words {
 public:
  explicit Words(std::string_view line) : rest_(line) {}

  /// Empty after the last.
  std::string_view next() {
    const auto* begin = std::ranges::find_if_not(rest_, is_blank);
    const auto* end = std::find_if(begin, rest_.end(), is_blank);
    rest_ = {end, rest_.end()};
    return {begin, end};
  }

 private:
  static constexpr auto is_blank = [](char c) { return c == ' ' || c == '\t' || c == '\r'; };

  std::string_view rest_;
};

}  // namespace dspmv
