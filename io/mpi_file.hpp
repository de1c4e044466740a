#pragma once

#include <span>
#include <string>

#include "core/comm.hpp"
#include "io/bytes.hpp"

namespace dspmv {

/// A file that the ranks open and close together through MPI-IO, and read or write each on its own.
class MpiFile {
 public:
  enum class Mode : std::uint8_t { read, create };

  /// Collective.
  MpiFile(const Comm& comm, std::string path, Mode mode);
  MpiFile(const MpiFile&) = delete;
  MpiFile& operator=(const MpiFile&) = delete;
  ~MpiFile();

  void read(Count offset, std::span<std::byte> bytes) const;
  void write(Count offset, std::span<const std::byte> bytes) const;

  /// Collective. Unlike the destructor, it reports a write that failed late.
  void close();

 private:
  void check(int code, std::string_view doing) const;
  void transfer(auto operation, std::string_view doing, Count offset, auto bytes) const;

  std::string path_;
  MPI_File handle_ = MPI_FILE_NULL;
};

/// Collective, as is letting go of the result.
SharedBytes mpi_bytes(const Comm& comm, const std::string& path, Count size);

}  // namespace dspmv
