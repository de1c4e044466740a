#include "io/output/zip_packer.hpp"

#include <memory>

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>

#include "core/error.hpp"
#include "core/meter.hpp"
#include "io/file_descriptor.hpp"

namespace dspmv {
namespace {

class ZipPacker {
 public:
  explicit ZipPacker(const std::string& path) : file_(open(path.c_str(), O_RDWR | O_CLOEXEC)) {
    if (!file_.is_open()) throw failure("{}", system_message());
    check(archive_write_set_format_zip(zip_.get()));
    check(archive_write_zip_set_compression_store(zip_.get()));
    check(archive_write_set_bytes_per_block(zip_.get(), 0));  // which pads nothing, and holds nothing back
    check(archive_write_open_fd(zip_.get(), file_.get()));
  }

  void add(const LooseMember& member, Meter& meter) {
    const std::unique_ptr<archive_entry, decltype(&archive_entry_free)> entry(archive_entry_new(), archive_entry_free);
    archive_entry_set_pathname(entry.get(), member.name.c_str());
    archive_entry_set_mode(entry.get(), AE_IFREG | 0644U);
    archive_entry_set_size(entry.get(), member.bytes.size());
    check(archive_write_header(zip_.get(), entry.get()));
    for (Count at = member.bytes.begin; at < member.bytes.end;) {
      const Count got = pread(file_.get(), buffer_.data(), std::min(std::ssize(buffer_), member.bytes.end - at), at);
      if (got <= 0) {
        throw failure("reading {} back failed: {}", member.name, got < 0 ? system_message() : "it is cut short");
      }
      check(archive_write_data(zip_.get(), buffer_.data(), got));
      at += got;
      meter.advance(got);
    }
  }

  void close() {
    check(archive_write_close(zip_.get()));
    // NFS reports a write that failed late only as a descriptor is closed.
    if (ftruncate(file_.get(), lseek(file_.get(), 0, SEEK_CUR)) != 0 || ::close(dup(file_.get())) != 0) {
      throw failure("{}", system_message());
    }
  }

 private:
  void check(Count result) const {
    if (result >= 0) return;
    const char* cause = archive_error_string(zip_.get());
    throw failure("packing failed: {}", cause != nullptr ? cause : "libarchive gives no cause");
  }

  FileDescriptor file_;
  std::unique_ptr<archive, decltype(&archive_write_free)> zip_{archive_write_new(), archive_write_free};
  std::vector<std::byte> buffer_ = std::vector<std::byte>(std::size_t{1} << 20U);
};

}  // namespace

void pack_in_place(const std::string& path, const std::vector<LooseMember>& members) {
  ZipPacker packer(path);
  Meter meter(static_cast<double>(members.back().bytes.end));
  for (const LooseMember& member : members) packer.add(member, meter);
  packer.close();
}

}  // namespace dspmv
