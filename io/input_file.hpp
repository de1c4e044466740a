#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include "core/comm.hpp"

namespace dspmv {

enum class FileKind : std::uint8_t { matrix_market, hdf5, binary };

/// A file that exists, and what its first bytes say it is. Binary files have no mark, so they are what is left.
struct InputFile {
  std::string path;
  std::string object;  ///< The group or dataset of FILE:/object, or empty.
  FileKind kind = FileKind::binary;
  Count size = 0;

  [[nodiscard]] std::string name() const { return object.empty() ? path : path + ":" + object; }
};

/// FILE, of FILE or FILE:/object.
std::string path_in(const std::string& name);

/// Collective. Fails unless all ranks see the same kind and size of file.
InputFile recognize(const Comm& comm, const std::string& name);

}  // namespace dspmv
