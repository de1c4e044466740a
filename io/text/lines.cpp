#include "io/text/lines.hpp"

#include <algorithm>
#include <utility>

namespace dspmv {
namespace {

constexpr Count shortest_read = 256;
constexpr Count longest_read = Count{1} << 18U;
constexpr Count longest_line = Count{1} << 20U;

}  // namespace

LineReader::LineReader(const Bytes& text, Range bytes)
    : text_(text), end_(bytes.end), buffer_offset_(std::max<Count>(0, bytes.begin - 1)) {
  if (bytes.begin > 0) next();  // the end of a line that began earlier, if only its line feed
}

std::optional<std::string_view> LineReader::next() {
  if (offset() >= end_) return std::nullopt;
  line_offset_ = offset();
  std::size_t feed = unread().find('\n');
  while (feed == std::string::npos && refill()) feed = unread().find('\n');
  if (cursor_ == filled_) return std::nullopt;

  const std::string_view line = unread().substr(0, feed);
  cursor_ = std::min(cursor_ + std::ssize(line) + 1, filled_);
  return line_offset_ == 0 ? without_byte_order_mark(line) : line;
}

std::optional<std::string_view> LineReader::next_record(std::string_view comment_marks) {
  while (const std::optional<std::string_view> line = next()) {
    const auto* first = std::ranges::find_if_not(*line, is_blank);
    if (first != line->end() && comment_marks.find(*first) == std::string_view::npos) return line;
  }
  return std::nullopt;
}

std::string_view LineReader::ahead() const {
  const std::string_view mine = unread().substr(0, std::max<Count>(0, end_ - offset()));
  return mine.substr(0, mine.rfind('\n') + 1);
}

bool LineReader::refill() {
  const Count kept = filled_ - cursor_;
  if (kept > longest_line) throw error("the line is longer than 1 MiB; lines must end in LF or CRLF");
  std::shift_left(buffer_.begin(), buffer_.begin() + filled_, cursor_);
  buffer_offset_ += std::exchange(cursor_, 0);
  const Count wanted = std::clamp(std::max(end_ - buffer_offset_, kept), shortest_read, longest_read);
  buffer_.resize(std::max(std::ssize(buffer_), kept + wanted + padding));
  filled_ = kept + text_.read_some(buffer_offset_ + kept, std::as_writable_bytes(std::span(&buffer_[kept], wanted)));
  return filled_ > kept;
}

Error LineReader::error(std::string_view problem) const {
  // Only a rank that fails pays for knowing its line number.
  Count line = 1;
  for (Count at = 0; at < line_offset_; at += longest_read) {
    line += std::ranges::count(text_.text(at, std::min(longest_read, line_offset_ - at)), '\n');
  }
  return bad_input("{}, line {}: {}{}", text_.name(), line, problem,
                   text_.is_stream() ? " (or the compressed file is damaged)" : "");
}

std::string_view without_byte_order_mark(std::string_view text) {
  constexpr std::string_view mark = "\xef\xbb\xbf";
  return text.substr(text.starts_with(mark) ? mark.size() : 0);
}

}  // namespace dspmv
