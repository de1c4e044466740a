#include "io/sources/archive.hpp"

#include <filesystem>
#include <map>

#include <archive.h>
#include <archive_entry.h>
#include <zlib.h>

#include "core/error.hpp"
#include "core/text.hpp"

namespace dspmv {
namespace {

constexpr Count buffer_bytes = Count{1} << 16U;

/// One pass through a file. libarchive ignores gzip's checksum, so it reads through zlib, which passes on all else.
class Pass {
 public:
  enum class Route : std::uint8_t { from_start, by_zip_directory };

  Pass(const std::string& path, Route route) : path_(path), file_(gzopen(path.c_str(), "rb"), gzclose) {
    if (!file_) throw bad_input("{}: cannot be read: {}", path, system_message());
    for (const auto support :
         {archive_read_support_filter_bzip2, archive_read_support_filter_xz, archive_read_support_filter_zstd,
          archive_read_support_format_tar, archive_read_support_format_zip_streamable, archive_read_support_format_raw,
          archive_read_support_format_empty}) {
      support(archive_.get());
    }
    if (route == Route::by_zip_directory) {
      archive_read_support_format_zip_seekable(archive_.get());
      archive_read_set_seek_callback(archive_.get(), seek);
    }
    if (archive_read_open2(archive_.get(), this, nullptr, supply, skip, nullptr) != ARCHIVE_OK) throw damaged();
  }
  Pass(const Pass&) = delete;
  Pass& operator=(const Pass&) = delete;
  ~Pass() = default;

  /// Goes to the next regular file.
  std::optional<Member> next() {
    while (archive_entry* entry = next_entry()) {
      if (archive_entry_filetype(entry) == AE_IFREG) {
        Member member{name_of(entry), {number_, stored_bytes(entry)}};
        ++number_;
        return member;
      }
    }
    return std::nullopt;
  }

  /// Goes to the next entry of any kind.
  std::optional<std::string> next_name() {
    archive_entry* entry = next_entry();
    return entry != nullptr ? std::optional(name_of(entry)) : std::nullopt;
  }

  /// Of the present member. Fills `out` unless that ends.
  Count read(std::span<std::byte> out) {
    Count filled = 0;
    for (Count got = 1; got > 0 && filled < std::ssize(out); filled += got) {
      got = archive_read_data(archive_.get(), &out[filled], out.size() - filled);
      if (got < 0) throw damaged();
    }
    return filled;
  }

  /// Reads past up to `bytes` of the present member, and returns how many there were.
  Count discard(Count bytes) {
    std::vector<std::byte> scrap(std::min(bytes, buffer_bytes));
    Count done = 0;
    for (Count got = 1; got > 0 && done < bytes; done += got) {
      got = read(std::span(scrap).first(std::min(std::ssize(scrap), bytes - done)));
    }
    return done;
  }

  /// The checksum of a compressed tar file comes after all its members.
  void finish() {
    if (is_plain()) return;
    for (bool has_more = true; has_more;) has_more = next().has_value();
    const void* ignored = nullptr;
    for (Count got = 1; got > 0;) {
      got = supply(archive_.get(), this, &ignored);
      if (got < 0) throw damaged();
    }
  }

  [[nodiscard]] bool is(int format) const {
    return (archive_format(archive_.get()) & ARCHIVE_FORMAT_BASE_MASK) == format;
  }

  [[nodiscard]] bool is_plain() const {
    return gzdirect(file_.get()) != 0 && archive_filter_code(archive_.get(), 0) == ARCHIVE_FILTER_NONE;
  }

 private:
  /// Null at the end.
  archive_entry* next_entry() {
    archive_entry* entry = nullptr;
    const int status = archive_read_next_header(archive_.get(), &entry);
    if (status != ARCHIVE_OK && status != ARCHIVE_WARN && status != ARCHIVE_EOF) throw damaged();
    return status == ARCHIVE_EOF ? nullptr : entry;
  }

  static la_ssize_t supply(archive* /*reader*/, void* pass, const void** bytes) {
    Pass& self = *static_cast<Pass*>(pass);
    *bytes = self.buffer_.data();
    const int got = gzread(self.file_.get(), self.buffer_.data(), buffer_bytes);
    return self.zlib_fault() ? -1 : got;
  }

  static la_int64_t skip(archive* /*reader*/, void* pass, la_int64_t bytes) {
    gzFile file = static_cast<Pass*>(pass)->file_.get();
    return gzdirect(file) != 0 && gzseek(file, bytes, SEEK_CUR) >= 0 ? bytes : 0;
  }

  static la_int64_t seek(archive* /*reader*/, void* pass, la_int64_t offset, int whence) {
    const Pass& self = *static_cast<Pass*>(pass);
    std::error_code ignored;
    if (whence == SEEK_END) offset += static_cast<Count>(std::filesystem::file_size(self.path_, ignored));
    const Count place = gzseek(self.file_.get(), offset, whence == SEEK_CUR ? SEEK_CUR : SEEK_SET);
    return place < 0 ? ARCHIVE_FATAL : place;
  }

  [[nodiscard]] std::string name_of(archive_entry* entry) const {
    if (is(ARCHIVE_FORMAT_RAW)) return {};
    const char* name = archive_entry_pathname(entry);  // null if the locale cannot spell it
    return (std::filesystem::path("/") / (name != nullptr ? name : fmt::format("#{}", number_ + 1))).lexically_normal();
  }

  [[nodiscard]] std::optional<Range> stored_bytes(archive_entry* entry) const {
    if (!is_plain()) return std::nullopt;
    const auto file_size = static_cast<Count>(std::filesystem::file_size(path_));
    if (is(ARCHIVE_FORMAT_RAW)) return Range{0, file_size};
    const bool is_as_it_was = is(ARCHIVE_FORMAT_TAR)
                                  ? archive_entry_sparse_count(entry) == 0
                                  : std::string_view(archive_format_name(archive_.get())).ends_with("(uncompressed)");
    if (!is_as_it_was || archive_entry_size_is_set(entry) == 0 || archive_entry_is_encrypted(entry) != 0) {
      return std::nullopt;
    }
    const Count begin = archive_filter_bytes(archive_.get(), 0);
    const Count size = archive_entry_size(entry);
    if (size < 0 || size > file_size - begin) {
      throw bad_input("{}: ends within {}; it may have been cut short", path_, printable(name_of(entry)));
    }
    return Range{begin, begin + size};
  }

  [[nodiscard]] std::optional<std::string_view> zlib_fault() const {
    int status = Z_OK;
    const std::string_view path_and_cause = gzerror(file_.get(), &status);
    if (status == Z_OK) return std::nullopt;
    return path_and_cause.substr(std::min(path_and_cause.size(), path_.size() + 2));
  }

  [[nodiscard]] Error damaged() const {
    const char* cause = archive_error_string(archive_.get());
    const std::string_view line = zlib_fault().value_or(cause != nullptr ? cause : "it ends too soon");
    return bad_input("{}: cannot be unpacked: {}; it may be damaged or cut short", path_,
                     printable(line.substr(0, line.find('\n'))));
  }

  std::string path_;
  std::vector<std::byte> buffer_ = std::vector<std::byte>(buffer_bytes);
  std::unique_ptr<gzFile_s, decltype(&gzclose)> file_;
  std::unique_ptr<archive, decltype(&archive_read_free)> archive_{archive_read_new(), archive_read_free};
  Count number_ = 0;
};

/// Only the directory at the end of a ZIP file is sure to give the sizes of its members. But libarchive would take any
/// directory near the end of a file, even that of a .npz file within a damaged archive.
std::unique_ptr<Pass> begin_pass(const std::string& path) {
  using enum Pass::Route;
  auto pass = std::make_unique<Pass>(path, from_start);
  if (!pass->is_plain()) return pass;
  const std::optional<std::string> first = pass->next_name();
  if (!pass->is(ARCHIVE_FORMAT_ZIP)) return std::make_unique<Pass>(path, from_start);
  if (Pass(path, by_zip_directory).next_name() != first) {
    throw bad_input("{}: the ZIP directory at its end does not fit its start; it may be damaged or cut short", path);
  }
  return std::make_unique<Pass>(path, by_zip_directory);
}

class Stream final : public Bytes {
 public:
  Stream(std::string path, Count member, std::string name)
      : Bytes(std::move(name), std::nullopt), path_(std::move(path)), member_(member) {}

  [[nodiscard]] Count read_some(Count offset, std::span<std::byte> out) const override {
    if (!pass_ || offset < position_) restart();
    if (has_ended_) return 0;
    position_ += pass_->discard(offset - position_);
    const Count filled = position_ == offset ? pass_->read(out) : 0;
    position_ += filled;
    has_ended_ = filled < std::ssize(out);
    if (has_ended_) pass_->finish();
    return filled;
  }

 private:
  void restart() const {
    pass_ = begin_pass(path_);
    position_ = 0;
    has_ended_ = false;
    for (Count number = 0; number <= member_; ++number) {
      if (!pass_->next()) throw bad_input("{}: changed while the job ran", path_);
    }
  }

  std::string path_;
  Count member_;
  mutable std::unique_ptr<Pass> pass_;
  mutable Count position_ = 0;
  mutable bool has_ended_ = false;
};

}  // namespace

std::vector<Member> members_of(const std::string& path, StoredChecksums checksums) {
  const std::unique_ptr<Pass> pass = begin_pass(path);
  std::vector<Member> members;
  std::map<std::string, std::size_t> places;
  while (const std::optional<Member> member = pass->next()) {
    const std::size_t place = places.try_emplace(member->name, members.size()).first->second;
    members.resize(places.size());
    members[place] = *member;
    const std::optional<Range>& stored = member->place.stored;
    if (stored && pass->is(ARCHIVE_FORMAT_ZIP) && checksums == StoredChecksums::test) pass->discard(stored->size() + 1);
    if (pass->is(ARCHIVE_FORMAT_RAW)) break;
  }
  return members;
}

SharedBytes open_member(const std::string& path, const Member& member) {
  std::string name = member.name.empty() ? path : path + ":" + printable(member.name);
  if (member.place.stored) return file_bytes(path, *member.place.stored, std::move(name));
  return std::make_shared<Stream>(path, member.place.number, std::move(name));
}

}  // namespace dspmv
