#include "io/output/draft_folder.hpp"

#include <array>
#include <atomic>
#include <climits>
#include <filesystem>
#include <random>

#include <dirent.h>
#include <fcntl.h>
#include <mntent.h>
#include <sys/stat.h>

#include "io/mpi_file.hpp"
#include "io/output/permissions.hpp"

namespace dspmv {
namespace {

namespace fs = std::filesystem;

constexpr const char* draft_name = "draft";
constexpr const char* lock_name = "lock";

/// A folder's name, in memory that a signal handler can rely on.
struct Slot {
  std::atomic<bool> is_taken;
  std::atomic<bool> is_filled;
  std::array<char, PATH_MAX> name;
};

std::array<Slot, 4> slots;

/// With whatever MPI has put there, and by system calls alone.
void remove_folder(const char* name) noexcept {
  const FileDescriptor folder(open(name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  if (!folder.is_open()) return;
  unlinkat(folder.get(), draft_name, 0);  // before its lock
  alignas(dirent64) std::array<char, 4096> list{};
  for (ssize_t size = 0; (size = getdents64(folder.get(), list.data(), list.size())) > 0;) {
    for (ssize_t at = 0; at < size; at += reinterpret_cast<const dirent64*>(&list[at])->d_reclen) {
      unlinkat(folder.get(), &list[at + offsetof(dirent64, d_name)], 0);
    }
  }
  rmdir(name);
}

/// Through any link, so that the link survives.
fs::path target_of(fs::path path) {
  while (fs::is_symlink(path)) path = path.parent_path() / fs::read_symlink(path);
  return path;
}

/// The name itself may be too long to add to.
std::string prefix_for(const fs::path& target) {
  return fmt::format(".dspmv-{:016x}-", std::hash<std::string>()(target.filename()));
}

/// Whether a lock on this mount shows on every host.
bool has_global_locks(const mntent& mount) {
  const std::string_view type = mount.mnt_type;
  if (type == "nfs" || type == "nfs4") return hasmntopt(&mount, "local_lock=none") != nullptr;
  return type == "lustre" ? hasmntopt(&mount, "flock") != nullptr : type == "gpfs" || type == "ceph";
}

/// Names the hosts that see a lock beside `target`. A free lock proves a writer's death only to them.
std::string lock_scope(const fs::path& target) {
  std::error_code unknown;
  const fs::path place = fs::weakly_canonical(fs::absolute(target), unknown);
  const std::unique_ptr<FILE, int (*)(FILE*)> mounts(setmntent("/proc/self/mounts", "re"), endmntent);
  std::array<char, PATH_MAX> text{};
  bool is_global = false;
  for (mntent mount{}; mounts && getmntent_r(mounts.get(), &mount, text.data(), text.size()) != nullptr;) {
    if (place.string().starts_with((fs::path(mount.mnt_dir) / "").string())) is_global = has_global_locks(mount);
  }
  gethostname(text.data(), text.size());
  return is_global ? "all" : fmt::format("{:016x}", std::hash<std::string_view>()(text.data()));
}

/// Empty if the system cannot tell.
std::optional<bool> is_locked(const fs::path& path) {
  const FileDescriptor file(open(path.c_str(), O_RDWR | O_CLOEXEC));
  struct flock lock{};
  lock.l_type = F_WRLCK;
  return fcntl(file.get(), F_OFD_GETLK, &lock) == 0 ? std::optional(lock.l_type != F_UNLCK) : std::nullopt;
}

}  // namespace

std::string DraftFolder::name_for(const std::string& path) {
  const fs::path target = target_of(path);  // beside which a rename is atomic
  return target.parent_path() /
         fmt::format("{}{}-{:08x}.part", prefix_for(target), lock_scope(target), std::random_device()());
}

DraftFolder::DraftFolder(std::string name) : name_(std::move(name)) {
  while (slots.at(slot_).is_taken.exchange(true)) ++slot_;
  Slot& slot = slots[slot_];
  slot.name[name_.copy(slot.name.data(), slot.name.size() - 1)] = '\0';
  slot.is_filled = name_.size() < slot.name.size();
}

DraftFolder::~DraftFolder() {
  remove();
  slots[slot_].is_filled = false;
  slots[slot_].is_taken = false;
}

std::string DraftFolder::draft() const {
  return fs::path(name_) / draft_name;
}

void DraftFolder::create(const std::string& path, double bytes) {
  const auto make = [&](const char* name, mode_t mode) {
    FileDescriptor file(open((fs::path(name_) / name).c_str(), O_RDWR | O_CREAT | O_CLOEXEC, mode));
    if (!file.is_open()) throw failure("{}", system_message());
    return file;
  };
  constexpr mode_t for_owner = S_IRUSR | S_IWUSR;
  if (mkdir(name_.c_str(), S_IRWXU) != 0) throw failure("{}", system_message());

  // The folder passes on the group and the default access list of its parent, so the lock shows what a new file gets.
  lock_ = make(lock_name, fs::exists(path) ? for_owner : DEFFILEMODE);
  struct flock lock{};
  lock.l_type = F_WRLCK;
  fcntl(lock_.get(), F_OFD_SETLK, &lock);  // where there are no locks, nobody can find this one free either

  create_striped(draft(), bytes);
  fchmod(make(draft_name, for_owner).get(), for_owner);
}

void DraftFolder::put_in_place(const std::string& path) {
  const fs::path target = target_of(path);
  copy_permissions(fs::exists(target) ? target : fs::path(name_) / lock_name, draft());
  fs::rename(draft(), target);
  remove();
}

void DraftFolder::remove() {
  lock_ = FileDescriptor();  // NFS keeps a file that is open
  remove_folder(name_.c_str());
}

void discard_drafts() noexcept {
  for (const Slot& slot : slots) {
    if (slot.is_filled) remove_folder(slot.name.data());
  }
}

std::vector<std::string> remove_abandoned_drafts(const std::string& path) {
  std::error_code ignored;
  if (!fs::status_known(fs::status(path, ignored))) return {};  // as in a loop of links
  const fs::path target = fs::absolute(target_of(path));
  const std::string prefix = prefix_for(target);
  std::vector<std::string> undecided;
  for (const fs::directory_entry& entry : fs::directory_iterator(target.parent_path(), ignored)) {
    const fs::path& folder = entry.path();
    const std::string name = folder.filename();
    if (!name.starts_with(prefix)) continue;
    // Another user's folder cannot be entered, which is not the same as being empty.
    const bool lacks_draft = fs::status(folder / draft_name, ignored).type() == fs::file_type::not_found;
    if (lacks_draft && fs::is_directory(folder, ignored)) {
      // It holds no data, and its writer may be just about to take the lock.
      const auto age = fs::file_time_type::clock::now() - fs::last_write_time(folder, ignored);
      if (!ignored && age > std::chrono::hours(1)) remove_folder(folder.c_str());
      continue;
    }
    const auto is_alive = name.starts_with(prefix + lock_scope(target)) ? is_locked(folder / lock_name) : std::nullopt;
    if (is_alive == false) remove_folder(folder.c_str());
    if (is_alive != true && fs::exists(folder, ignored)) undecided.push_back(folder);
  }
  return undecided;
}

}  // namespace dspmv
