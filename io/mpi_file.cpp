#include "io/mpi_file.hpp"

#include <array>
#include <filesystem>

#include <fcntl.h>

namespace dspmv {
namespace {

bool mpi_can_open(const char* name, int mode, MPI_Info hints = MPI_INFO_NULL) {
  MPI_File file = MPI_FILE_NULL;
  return MPI_File_open(MPI_COMM_SELF, name, mode, hints, &file) == MPI_SUCCESS && MPI_File_close(&file) == MPI_SUCCESS;
}

}  // namespace

// The usual remedy, a prefix "ufs:", would switch off ROMIO's drivers for Lustre and NFS.
MpiName::MpiName(const std::string& path) : name_(path) {
  if (path.find(':') == std::string::npos) return;
  const std::filesystem::path whole = std::filesystem::absolute(path);  // or "nfs:a" would open "a"
  name_ = whole;
  if (mpi_can_open(c_str(), MPI_MODE_RDONLY)) return;
  // If it can, the alias stands for the folder, in which HDF5 looks for linked files.
  const std::string file = whole.filename();
  const bool keeps_file = file.find(':') == std::string::npos;
  alias_ = FileDescriptor(open((keeps_file ? whole.parent_path() : whole).c_str(), O_PATH | O_CLOEXEC));
  if (alias_.is_open()) name_ = fmt::format("/proc/self/fd/{}{}", alias_.get(), keeps_file ? "/" + file : "");
}

void create_striped(const std::string& path, double bytes) {
  const int stripes = static_cast<int>(std::min(bytes / 0x1p28, 64.0));
  if (stripes < 4) return;  // its folder's layout will do
  MPI_Info hints = MPI_INFO_NULL;
  MPI_Info_create(&hints);
  for (const char* key : {"striping_factor", "stripe_width"}) {  // the standard's name, and older Open MPI's
    MPI_Info_set(hints, key, std::to_string(stripes).c_str());
  }
  mpi_can_open(MpiName(path).c_str(), MPI_MODE_WRONLY | MPI_MODE_CREATE, hints);
  MPI_Info_free(&hints);
}

MpiFile::MpiFile(const Comm& comm, std::string path) : path_(std::move(path)), name_(path_) {
  const int code = MPI_File_open(comm.handle(), name_.c_str(), MPI_MODE_WRONLY, MPI_INFO_NULL, &handle_);
  collectively(comm, [&] { check(code, "opening"); });
}

MpiFile::~MpiFile() {
  if (handle_ != MPI_FILE_NULL) MPI_File_close(&handle_);
}

void MpiFile::check(int code, std::string_view doing) const {
  if (code == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(code, text.data(), &length);
  throw failure("{}: {} failed: {}", path_, doing, text.data());
}

void MpiFile::write(Count offset, std::span<const std::byte> bytes) const {
  constexpr Count longest = Count{1} << 30U;  // MPI counts are int
  for (Count at = 0; at < std::ssize(bytes); at += longest) {
    const auto size = static_cast<int>(std::min(longest, std::ssize(bytes) - at));
    MPI_Status status{};
    check(MPI_File_write_at(handle_, offset + at, &bytes[at], size, MPI_BYTE, &status), "writing");
    // A full disk shows only as a short count.
    int done = 0;
    MPI_Get_count(&status, MPI_BYTE, &done);
    if (done != size) throw failure("{}: writing stopped short at byte {}", path_, offset + at + std::max(done, 0));
  }
}

void MpiFile::close() {
  check(MPI_File_close(&handle_), "closing");
}

}  // namespace dspmv
