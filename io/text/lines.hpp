#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/error.hpp"
#include "io/sources/bytes.hpp"

namespace dspmv {

/// Reads the lines of a text that begin within a range of bytes, so that ranks can split a file anywhere.
class LineReader {
 public:
  /// How many bytes may be read past the end of `ahead`.
  static constexpr Count padding = 8;

  LineReader(const Bytes& text, Range bytes);

  /// Without its line feed. Valid until the next call.
  std::optional<std::string_view> next();

  /// The next line that is neither blank nor starts with one of `comment_marks`.
  std::optional<std::string_view> next_record(std::string_view comment_marks);

  /// Some of the coming lines, perhaps none, each with its line feed. `skip` takes whole ones as read.
  [[nodiscard]] std::string_view ahead() const;
  void skip(Count bytes) { cursor_ += bytes; }

  /// Of the first byte after the last line that was read.
  [[nodiscard]] Count offset() const { return buffer_offset_ + cursor_; }

  /// Of the last line that `next` gave.
  [[nodiscard]] Count line_offset() const { return line_offset_; }

  /// Bad input that names the file and the last line that `next` gave.
  [[nodiscard]] Error error(std::string_view problem) const;

 private:
  bool refill();
  [[nodiscard]] std::string_view unread() const { return std::string_view(buffer_).substr(cursor_, filled_ - cursor_); }

  const Bytes& text_;
  Count end_;
  Count line_offset_ = 0;
  Count buffer_offset_;
  Count cursor_ = 0;
  Count filled_ = 0;
  std::string buffer_;
};

std::string_view without_byte_order_mark(std::string_view text);

constexpr bool is_blank(char c) {
  return c == ' ' || c == '\t' || c == '\r';
}

/// Takes the words of a line one by one.
class Words {
 public:
  explicit Words(std::string_view line) : rest_(line) {}

  /// Empty after the last.
  std::string_view next() {
    const auto* begin = std::ranges::find_if_not(rest_, [](char c) { return is_blank(c); });
    const auto* end = std::find_if(begin, rest_.end(), [](char c) { return is_blank(c); });
    rest_ = {end, rest_.end()};
    return {begin, end};
  }

 private:
  std::string_view rest_;
};

}  // namespace dspmv
