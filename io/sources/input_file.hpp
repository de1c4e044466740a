#pragma once

#include <cstdint>
#include <string>

#include "core/comm.hpp"
#include "io/sources/archive.hpp"

namespace dspmv {

enum class FileKind : std::uint8_t { matrix_market, text, hdf5, npy, npz, petsc, binary };

/// A file that exists, and what its first bytes say it is. Binary files have no mark, so they are what is left.
struct InputFile {
  std::string path;
  std::string object;  ///< Of FILE:/object, unless that named a member.
  Member member;       ///< Which holds the content, but for HDF5 and npz.
  FileKind kind = FileKind::binary;
  Count size = 0;
  bool has_gene_lists = false;  ///< Beside it, which makes it genes by cells.

  [[nodiscard]] std::string name() const { return object.empty() ? path : path + ":" + object; }
  [[nodiscard]] SharedBytes open() const { return open_member(path, member); }
  [[nodiscard]] SharedBytes open_as_stored() const { return file_bytes(path, {0, size}, path); }
};

/// For the message about a file of any other kind.
inline constexpr std::string_view formats_read =
    "dspmv reads Matrix Market (also compressed, or in a tar or zip file), HDF5 (Binsparse, AnnData, h5sparse, 10x "
    "Genomics, MATLAB 7.3, dense), PETSc binary, SciPy .npz, NumPy .npy, binary CSR and a column of text";

/// FILE, of FILE or FILE:/object.
std::string path_in(const std::string& name);

/// Collective. Fails unless all ranks see a file of the same size and beginning.
InputFile recognize(const Comm& comm, const std::string& name);

}  // namespace dspmv
