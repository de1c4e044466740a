#include "io/output/atomic_file.hpp"

#include <filesystem>
#include <fstream>

#include <unistd.h>

namespace dspmv {
namespace {

/// Collective. Every rank knows the folder before it exists, since the first one that dies has the others killed.
std::string shared_folder_name(const Comm& comm, const std::string& path) {
  std::string name;
  on_root(comm, [&] { name = DraftFolder::name_for(path); });
  return comm.broadcast(name);
}

Error not_written(const std::string& path, const Error& cause) {
  return failure("{} was not written; is the disk full? {}", path, cause.what());
}

}  // namespace

void require_writable(const std::string& path) {
  namespace fs = std::filesystem;
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (!fs::status_known(status)) throw bad_input("{}: cannot be written: {}", path, error.message());
  if (fs::exists(status) && !fs::is_regular_file(status)) {
    throw bad_input("{}: exists, and is not a regular file", path);
  }
  if (fs::exists(status) && access(path.c_str(), W_OK) != 0) throw bad_input("{}: exists, and is read-only", path);
  if (const std::optional<Error> cause = error_of([&] { DraftFolder(DraftFolder::name_for(path)).create(path); })) {
    throw bad_input("{}: cannot write in its folder: {}", path, cause->what());
  }
}

AtomicFile::AtomicFile(const Comm& comm, std::string path, double bytes)
    : comm_(comm), path_(std::move(path)), folder_(shared_folder_name(comm, path_)) {
  write([&] { on_root(comm_, [&] { folder_.create(path_, bytes); }); });
}

void AtomicFile::write(const std::function<void()>& work) const {
  try {
    work();
  } catch (const SharedError& error) {
    throw SharedError(not_written(path_, error));
  }
}

void AtomicFile::put_in_place() {
  write([&] { on_root(comm_, [&] { folder_.put_in_place(path_); }); });
}

void replace_file(const Comm& comm, const std::string& path, double bytes,
                  const std::function<void(const std::string&)>& write) {
  AtomicFile draft(comm, path, bytes);
  draft.write([&] { write(draft.name()); });
  draft.put_in_place();
}

void replace_file(const std::string& path, const std::string& text) {
  const std::optional<Error> error = error_of([&] {
    DraftFolder folder(DraftFolder::name_for(path));
    folder.create(path);
    std::ofstream out(folder.draft());
    out << text;
    out.close();
    if (!out) throw failure("{}", system_message());
    folder.put_in_place(path);
  });
  if (error) throw not_written(path, *error);
}

}  // namespace dspmv
