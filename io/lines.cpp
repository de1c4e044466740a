#include "io/lines.hpp"

#include <algorithm>
#include <iterator>

namespace dspmv {
namespace {

constexpr Count chunk_bytes = Count{1} << 16U;
constexpr Count longest_line = Count{1} << 20U;

}  // namespace

LineReader::LineReader(const std::string& path, Range bytes)
    : path_(path), in_(path, std::ios::binary), end_(bytes.end), buffer_offset_(std::max<Count>(0, bytes.begin - 1)) {
  if (!in_.seekg(buffer_offset_)) throw bad_input("{}: cannot be read: {}", path, system_message());
  if (bytes.begin > 0) next();  // the end of a line that began earlier, if only its line feed
}

std::optional<std::string_view> LineReader::next() {
  if (offset() >= end_) return std::nullopt;
  line_offset_ = offset();
  std::size_t feed = buffer_.find('\n', cursor_);
  while (feed == std::string::npos && refill()) feed = buffer_.find('\n', cursor_);
  if (cursor_ == std::ssize(buffer_)) return std::nullopt;

  const std::string_view line = std::string_view(buffer_).substr(cursor_, feed - cursor_);
  cursor_ = std::min(cursor_ + std::ssize(line) + 1, std::ssize(buffer_));
  return line;
}

bool LineReader::refill() {
  buffer_.erase(0, cursor_);
  buffer_offset_ += std::exchange(cursor_, 0);
  const Count kept = std::ssize(buffer_);
  if (kept > longest_line) throw error("the line is longer than 1 MiB; lines must end in LF or CRLF");
  buffer_.resize(kept + chunk_bytes);
  buffer_.resize(kept + in_.read(&buffer_[kept], chunk_bytes).gcount());
  if (in_.bad()) throw failure("{}: reading failed: {}", path_, system_message());
  return std::ssize(buffer_) > kept;
}

Error LineReader::error(std::string_view problem) const {
  // Only a rank that fails pays for knowing its line number.
  std::ifstream in(path_, std::ios::binary);
  std::string chunk(chunk_bytes, '\0');
  Count line = 1;
  for (Count left = line_offset_; left > 0 && in.read(chunk.data(), std::min(left, chunk_bytes)); left -= in.gcount()) {
    line += std::count(chunk.begin(), chunk.begin() + in.gcount(), '\n');
  }
  return bad_input("{}, line {}: {}", path_, line, problem);
}

}  // namespace dspmv
