#include "io/output/permissions.hpp"

#include <algorithm>

#include <linux/limits.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "core/error.hpp"

namespace dspmv {
namespace {

struct stat status_of(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) throw failure("{}: {}", path, system_message());
  return status;
}

/// Some file systems have one mode for all files, and refuse to be told it.
void set_mode(const std::string& path, mode_t mode) {
  if ((status_of(path).st_mode & ACCESSPERMS) == mode || chmod(path.c_str(), mode) == 0) return;
  throw failure("its permissions could not be set: {}", system_message());
}

/// Empty if the file has none.
std::string access_list(const std::string& path, const char* kind) {
  std::string list(XATTR_SIZE_MAX, '\0');
  list.resize(std::max<ssize_t>(0, getxattr(path.c_str(), kind, list.data(), list.size())));
  return list;
}

/// Returns whether the two files now agree.
bool copy_access_list(const std::string& model, const std::string& path, const char* kind) {
  const std::string list = access_list(model, kind);
  if (list == access_list(path, kind)) return true;
  return (list.empty() ? removexattr(path.c_str(), kind) : setxattr(path.c_str(), kind, list.data(), list.size(), 0)) ==
         0;
}

}  // namespace

void copy_permissions(const std::string& model, const std::string& path) {
  const struct stat wanted = status_of(model);
  const mode_t mode = wanted.st_mode & ACCESSPERMS;
  constexpr auto same_owner = static_cast<uid_t>(-1);
  const bool has_group = chown(path.c_str(), wanted.st_uid, wanted.st_gid) == 0 ||
                         chown(path.c_str(), same_owner, wanted.st_gid) == 0 || status_of(path).st_gid == wanted.st_gid;
  set_mode(path, mode);
  if (!copy_access_list(model, path, "system.posix_acl_access") || !copy_access_list(model, path, "system.nfs4_acl")) {
    set_mode(path, mode & S_IRWXU);
  } else if (!has_group) {  // the group's bits were meant for other people
    const mode_t for_all = mode & (mode >> 3U) & S_IRWXO;
    set_mode(path, (mode & S_IRWXU) | (for_all << 3U) | for_all);
  }
}

}  // namespace dspmv
