#include "io/output.hpp"

#include <filesystem>
#include <fstream>
#include <random>

#include <unistd.h>

#include "io/hdf5.hpp"
#include "io/matrix_market.hpp"

namespace dspmv {
namespace {

namespace fs = std::filesystem;

/// Through any link, so that the link survives.
fs::path target_of(fs::path path) {
  while (fs::is_symlink(path)) path = path.parent_path() / fs::read_symlink(path);
  return path;
}

/// In the target's folder, where a rename is atomic. The random part keeps jobs on different nodes apart.
std::string draft_for(const std::string& path) {
  return target_of(path).replace_filename(fmt::format(".dspmv-{}-{:08x}.part", getpid(), std::random_device()()));
}

/// A file that was private stays so.
void put_in_place(const std::string& draft, const fs::path& target) {
  if (fs::exists(target)) fs::permissions(draft, fs::status(target).permissions());
  fs::rename(draft, target);
}

void remove_draft(const std::string& draft) {
  std::error_code ignored;
  fs::remove(draft, ignored);
}

}  // namespace

void require_writable(const std::string& path) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (!fs::status_known(status)) throw bad_input("{}: cannot be written: {}", path, error.message());
  if (fs::exists(status) && !fs::is_regular_file(status)) {
    throw bad_input("{}: exists, and is not a regular file", path);
  }
  if (fs::exists(status) && access(path.c_str(), W_OK) != 0) throw bad_input("{}: exists, and is read-only", path);
  const std::string draft = draft_for(path);
  if (!std::ofstream(draft)) throw bad_input("{}: cannot write in its folder: {}", path, system_message());
  remove_draft(draft);
}

void require_vector_extension(const std::string& path) {
  if (!path.ends_with(".h5") && !path.ends_with(".mtx")) {
    throw bad_input("{}: a vector is written to .h5 or .mtx", path);
  }
}

void replace_file(const Comm& comm, const std::string& path, const std::function<void(const std::string&)>& write) {
  std::string draft;
  on_root(comm, [&] { draft = draft_for(path); });
  draft = comm.broadcast(draft);
  try {
    write(draft);
    on_root(comm, [&] { put_in_place(draft, target_of(path)); });
  } catch (const SharedError& error) {
    remove_draft(draft);
    throw SharedError(failure("{} was not written; is the disk full? {}", path, error.what()));
  }
}

template <Scalar T>
void write_vector(const std::string& path, const std::string& name, const Layout& layout, const std::vector<T>& local,
                  const std::string& provenance) {
  const Comm& comm = layout.comm();
  const std::vector<T> stretch = layout.to_file_order(local, layout.partition());
  replace_file(comm, path, [&](const std::string& draft) {
    if (path.ends_with(".h5")) {
      hdf5::write_vector<T>(comm, draft, name, stretch, provenance);
    } else {
      matrix_market::write_vector<T>(comm, draft, stretch);
    }
  });
}

template void write_vector(const std::string&, const std::string&, const Layout&, const std::vector<float>&,
                           const std::string&);
template void write_vector(const std::string&, const std::string&, const Layout&, const std::vector<double>&,
                           const std::string&);

}  // namespace dspmv
