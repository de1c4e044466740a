#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "core/types.hpp"

namespace dspmv {

/// The content of a file, or of one file in an archive. Reading is rank-local.
class Bytes {
 public:
  Bytes(std::string name, std::optional<Count> size) : name_(std::move(name)), size_(size) {}
  Bytes(const Bytes&) = delete;
  Bytes& operator=(const Bytes&) = delete;
  virtual ~Bytes() = default;

  [[nodiscard]] const std::string& name() const { return name_; }

  /// A stream is decompressed as it is read. Its size is unknown, and a step back starts it anew.
  [[nodiscard]] bool is_stream() const { return !size_; }

  /// For a stream, more than any file has.
  [[nodiscard]] Count size() const { return size_.value_or(Count{1} << 62U); }

  /// Returns how much of `out` was filled, which is all of it unless the content ends.
  [[nodiscard]] virtual Count read_some(Count offset, std::span<std::byte> out) const = 0;

  /// Fails if the content ends first.
  void read(Count offset, std::span<std::byte> out) const;

  /// Up to `most` bytes.
  [[nodiscard]] std::string text(Count offset, Count most) const;

 private:
  std::string name_;
  std::optional<Count> size_;
};

using SharedBytes = std::shared_ptr<const Bytes>;

/// A stretch of the file `path`, which messages call `name`.
SharedBytes file_bytes(const std::string& path, Range stretch, std::string name);

}  // namespace dspmv
