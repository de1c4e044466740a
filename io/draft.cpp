#include "io/draft.hpp"

#include <filesystem>
#include <fstream>
#include <random>

#include <unistd.h>

namespace dspmv {
namespace {

namespace fs = std::filesystem;

/// Through any link, so that the link survives.
fs::path target_of(fs::path path) {
  while (fs::is_symlink(path)) path = path.parent_path() / fs::read_symlink(path);
  return path;
}

/// The name itself may be too long to add to.
std::string prefix_for(const fs::path& target) {
  return fmt::format(".dspmv-{:016x}-", std::hash<std::string>()(target.filename()));
}

/// In the target's folder, where a rename is atomic. The random part keeps jobs on different nodes apart.
std::string draft_for(const std::string& path) {
  fs::path target = target_of(path);
  return target.replace_filename(fmt::format("{}{}-{:08x}.part", prefix_for(target), getpid(), std::random_device()()));
}

void rename_draft(const std::string& draft, const std::string& path) {
  const fs::path target = target_of(path);
  if (fs::exists(target)) fs::permissions(draft, fs::status(target).permissions());  // a private file stays so
  fs::rename(draft, target);
}

Error not_written(const std::string& path, const Error& cause) {
  return failure("{} was not written; is the disk full? {}", path, cause.what());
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

void remove_stale_drafts(const std::string& path) {
  const fs::path target = fs::absolute(target_of(path));
  std::error_code unlisted;
  for (const fs::directory_entry& entry : fs::directory_iterator(target.parent_path(), unlisted)) {
    if (entry.path().filename().string().starts_with(prefix_for(target))) remove_draft(entry.path());
  }
}

Draft::Draft(const Comm& comm, std::string path) : comm_(comm), path_(std::move(path)) {
  on_root(comm, [&] { name_ = draft_for(path_); });
  name_ = comm.broadcast(name_);
}

Draft::~Draft() {
  remove_draft(name_);
}

void Draft::write(const std::function<void()>& work) const {
  try {
    work();
  } catch (const SharedError& error) {
    throw SharedError(not_written(path_, error));
  }
}

void Draft::put_in_place() const {
  write([&] { on_root(comm_, [&] { rename_draft(name_, path_); }); });
}

void replace_file(const Comm& comm, const std::string& path, const std::function<void(const std::string&)>& write) {
  const Draft draft(comm, path);
  draft.write([&] { write(draft.name()); });
  draft.put_in_place();
}

void replace_file(const std::string& path, const std::string& text) {
  const std::string draft = draft_for(path);
  const std::optional<Error> error = error_of([&] {
    std::ofstream out(draft);
    out << text;
    out.close();
    if (!out) throw failure("{}", system_message());
    rename_draft(draft, path);
  });
  if (!error) return;
  remove_draft(draft);
  throw not_written(path, *error);
}

}  // namespace dspmv
