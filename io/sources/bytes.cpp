#include "io/sources/bytes.hpp"

#include <fstream>

#include "core/error.hpp"

namespace dspmv {
namespace {

Error cut_short(const std::string& name, Count end) {
  return bad_input("{}: ends at byte {}, where there should be more; it may have been cut short", name, end);
}

class FileBytes final : public Bytes {
 public:
  FileBytes(const std::string& path, Range stretch, std::string name)
      : Bytes(std::move(name), stretch.size()), in_(path, std::ios::binary), origin_(stretch.begin) {
    if (!in_) throw bad_input("{}: cannot be read: {}", path, system_message());
  }

  [[nodiscard]] Count read_some(Count offset, std::span<std::byte> out) const override {
    const Count wanted = std::min(std::ssize(out), size() - offset);
    if (wanted <= 0) return 0;
    in_.seekg(origin_ + offset).read(reinterpret_cast<char*>(out.data()), wanted);
    if (in_.bad()) throw failure("{}: reading failed: {}", name(), system_message());
    if (!in_) throw cut_short(name(), offset + in_.gcount());
    return wanted;
  }

 private:
  mutable std::ifstream in_;
  Count origin_;
};

}  // namespace

void Bytes::read(Count offset, std::span<std::byte> out) const {
  if (const Count filled = read_some(offset, out); filled < std::ssize(out)) throw cut_short(name_, offset + filled);
}

std::string Bytes::text(Count offset, Count most) const {
  std::string text(most, '\0');
  text.resize(read_some(offset, std::as_writable_bytes(std::span(text))));
  return text;
}

SharedBytes file_bytes(const std::string& path, Range stretch, std::string name) {
  return std::make_shared<FileBytes>(path, stretch, std::move(name));
}

}  // namespace dspmv
