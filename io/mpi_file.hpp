#pragma once

#include <span>
#include <string>

#include "core/comm.hpp"
#include "io/file_descriptor.hpp"

namespace dspmv {

/// The name under which MPI finds a file, for as long as this lives. ROMIO, the MPI-IO of MPICH, takes what stands
/// before a colon for a kind of file system.
class MpiName {
 public:
  explicit MpiName(const std::string& path);

  [[nodiscard]] const char* c_str() const { return name_.c_str(); }

 private:
  std::string name_;
  FileDescriptor alias_;
};

/// Rank-local. Lustre settles the stripes of a file as it is created, so this has MPI create one that will be large.
/// It is only a hint: the file may not exist afterwards.
void create_striped(const std::string& path, double bytes);

/// A file that the ranks open and close together through MPI-IO, and write each on its own.
class MpiFile {
 public:
  /// Collective. The file exists.
  MpiFile(const Comm& comm, std::string path);
  MpiFile(const MpiFile&) = delete;
  MpiFile& operator=(const MpiFile&) = delete;
  ~MpiFile();

  /// From one thread at a time.
  void write(Count offset, std::span<const std::byte> bytes) const;

  /// Collective. Unlike the destructor, it reports a write that failed late.
  void close();

 private:
  void check(int code, std::string_view doing) const;

  std::string path_;
  MpiName name_;
  MPI_File handle_ = MPI_FILE_NULL;
};

}  // namespace dspmv
