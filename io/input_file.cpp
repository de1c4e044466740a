#include "io/input_file.hpp"

#include <fstream>

#include "core/text.hpp"
#include "io/hdf5.hpp"
#include "io/matrix_market.hpp"

namespace dspmv {
namespace {

namespace fs = std::filesystem;

bool is_text(std::string_view head) {
  return std::ranges::none_of(head, [](unsigned char c) { return c < '\t'; });
}

FileKind kind_of(const std::string& path) {
  std::ifstream in(path, std::ios::binary);
  if (!in) throw bad_input("{}: cannot be read: {}", path, system_message());
  std::string head(256, '\0');
  head.resize(in.read(head.data(), std::ssize(head)).gcount());

  if (head.empty()) throw bad_input("{}: the file is empty", path);
  if (matrix_market::has_banner(head)) return FileKind::matrix_market;
  if (hdf5::is_hdf5(path)) return FileKind::hdf5;
  if (!is_text(head)) return FileKind::binary;
  throw bad_input(
      "{}, line 1: expected a banner such as '%%MatrixMarket matrix coordinate real general', but found {}. "
      "dspmv reads Matrix Market, HDF5 and its own binary files",
      path, excerpt(head.substr(0, head.find_first_of("\r\n"))));
}

InputFile inspect(const std::string& name) {
  const std::string path = path_in(name);
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (error) throw bad_input("{}: {}", path, error.message());
  if (!fs::is_regular_file(status)) {
    throw bad_input("{}: not a regular file, so the ranks cannot read it in shares", path);
  }

  InputFile file{path, name.substr(std::min(name.size(), path.size() + 1)), kind_of(path),
                 static_cast<Count>(fs::file_size(path))};
  if (!file.object.empty() && file.kind != FileKind::hdf5) {
    throw bad_input("{}: not an HDF5 file, so it has no {}", path, file.object);
  }
  return file;
}

}  // namespace

std::string path_in(const std::string& name) {
  std::error_code ignored;
  return fs::exists(name, ignored) ? name : name.substr(0, name.rfind(":/"));
}

InputFile recognize(const Comm& comm, const std::string& name) {
  InputFile file;
  on_root(comm, [&] { file = inspect(name); });
  const FileKind root_kind = comm.broadcast(file.kind);
  const Count root_size = comm.broadcast(file.size);
  collectively(comm, [&] {
    try {
      if (!comm.is_root()) file = inspect(name);
      if (file.kind != root_kind || file.size != root_size) throw bad_input("{}: is another file", name);
    } catch (const Error& error) {
      throw bad_input("{} on rank {}, unlike on rank 0; put it on a shared file system", error.what(), comm.rank());
    }
  });
  return file;
}

}  // namespace dspmv
