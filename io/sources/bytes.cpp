#include "io/sources/bytes.hpp"

#include <fcntl.h>

#include "core/error.hpp"
#include "io/file_descriptor.hpp"

namespace dspmv {
namespace {

Error cut_short(const std::string& name, Count end) {
  return bad_input("{}: ends at byte {}, where there should be more; it may have been cut short", name, end);
}

class FileBytes final : public Bytes {
 public:
  FileBytes(const std::string& path, Range stretch, std::string name)
      : Bytes(std::move(name), stretch.size()),
        file_(open(path.c_str(), O_RDONLY | O_CLOEXEC)),
        origin_(stretch.begin) {
    if (!file_.is_open()) throw bad_input("{}: cannot be read: {}", path, system_message());
  }

  [[nodiscard]] Count read_some(Count offset, std::span<std::byte> out) const override {
    const Count wanted = std::min(std::ssize(out), size() - offset);
    if (wanted <= 0) return 0;
    for (Count done = 0; done < wanted;) {
      const Count got = pread(file_.get(), &out[done], wanted - done, origin_ + offset + done);
      if (got < 0 && errno != EINTR) throw failure("{}: reading failed: {}", name(), system_message());
      if (got == 0) throw cut_short(name(), offset + done);
      done += std::max<Count>(got, 0);
    }
    return wanted;
  }

 private:
  FileDescriptor file_;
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
