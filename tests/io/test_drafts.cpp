// Who may read a file while it is written and afterwards, and what becomes of drafts that are never finished.

#include <filesystem>

#include <sys/fsuid.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include "io/output/atomic_file.hpp"
#include "io/output/draft_folder.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/commands.hpp"
#include "tests/support/file_makers.hpp"

namespace dspmv::test {
namespace {

namespace fs = std::filesystem;

std::string& stripes_asked() {
  static std::string stripes;
  return stripes;
}

int mode_of(const fs::path& path) {
  return static_cast<int>(fs::status(path).permissions() & fs::perms::all);
}

/// The mode, the group and the access control list.
std::string access_to(const std::string& path) {
  struct stat status{};
  stat(path.c_str(), &status);
  std::string list(256, '\0');
  list.resize(std::max<ssize_t>(0, getxattr(path.c_str(), "system.posix_acl_access", list.data(), list.size())));
  return fmt::format("{:o} {} {}", status.st_mode, status.st_gid, list);
}

/// Lets one more user read, in Linux's encoding. A file system without such lists is tested for its modes alone.
void share_with(const std::string& path, const char* kind, int user) {
  const std::string list = bytes_of<std::int16_t>(
      std::vector{2, 0, 0x01, 7, -1, -1, 0x02, 4, user, 0, 0x04, 0, -1, -1, 0x10, 4, -1, -1, 0x20, 0, -1, -1});
  on_root(world(), [&] { setxattr(path.c_str(), kind, list.data(), list.size(), 0); });
}

/// Collective. Writes `path`, and checks on the way that nobody else could open its draft.
void write_in_private(const std::string& path, double bytes = 0) {
  replace_file(world(), path, bytes, [](const std::string& draft) {
    CHECK(mode_of(draft) == 0600);
    CHECK(mode_of(fs::path(draft).parent_path()) == 0700);
    world().barrier();
  });
}

}  // namespace

TEST_CASE("a draft is private, and a new result is as open as any new file", "[host]") {
  const auto [mask, mode] = GENERATE(table<mode_t, int>({{022, 0644}, {077, 0600}, {007, 0660}}));
  const double bytes = GENERATE(0.0, 1e10);
  const Folder folder;
  const mode_t earlier = umask(mask);
  write_in_private(folder / "a", bytes);
  CHECK(mode_of(folder / "a") == mode);
  share_with(folder / ".", "system.posix_acl_default", 1234);
  write_in_private(folder / "b", bytes);
  CHECK(access_to(folder / "b") == access_to(folder.write("plain", "")));
  umask(earlier);
}

TEST_CASE("a result keeps the mode, the group and the access list of the file that it replaces", "[host]") {
  const Folder folder;
  const std::string path = folder.write("a", "earlier");
  on_root(world(), [&] {
    fs::permissions(path, static_cast<fs::perms>(0640));
    if (geteuid() == 0) CHECK(chown(path.c_str(), 0, 4321) == 0);
  });
  share_with(folder / ".", "system.posix_acl_default", 1234);
  if (GENERATE(false, true)) share_with(path, "system.posix_acl_access", 99);
  const std::string before = access_to(path);
  write_in_private(path);
  CHECK(access_to(path) == before);
}

TEST_CASE("a run removes the drafts of writers that are provably gone, and no others", "[host]") {
  const Folder folder;
  const std::string target = folder / "y.mtx";
  const AtomicFile alive(world(), target, 0);
  const std::string own = fs::path(alive.name()).parent_path();
  const std::string dead = own + "2";
  const std::string elsewhere = own.substr(0, own.rfind('-', own.rfind('-') - 1)) + "-otherhost-0.part";
  on_root(world(), [&] {
    fs::copy(own, dead);
    fs::copy(own, elsewhere);
  });
  CHECK(run(folder, {"gen:poisson5:3x3", "-o", folder / "other.mtx"}).err.empty());
  CHECK(fs::exists(dead));
  const Outcome outcome = run(folder, {"gen:poisson5:3x3", "-o", target});
  check_refused(outcome, "note: " + elsewhere + " is a draft of", 0);
  CHECK((fs::exists(alive.name()) && fs::exists(elsewhere) && !fs::exists(dead)));
  world().barrier();
}

TEST_CASE("a draft in a folder that cannot be entered is named", "[serial]") {
  const Folder folder;
  const std::string target = folder / "y.mtx";
  const AtomicFile draft(world(), target, 0);
  const fs::path closed = fs::path(draft.name()).parent_path();
  fs::permissions(folder / ".", fs::perms::all);
  fs::permissions(closed, fs::perms::none);
  constexpr uid_t nobody = 65534;
  const uid_t user = setfsuid(nobody);  // root could enter it in any case
  const std::vector<std::string> named = remove_abandoned_drafts(target);
  setfsuid(user);
  fs::permissions(closed, fs::perms::owner_all);
  CHECK(named == std::vector<std::string>{closed});
}

TEST_CASE("MPI is asked to stripe a large file as it creates it", "[serial]") {
  const auto [bytes, stripes] = GENERATE(table<double, std::string>({{1e9, ""}, {0x1p32, "16"}, {1e13, "64"}}));
  const Folder folder;
  stripes_asked().clear();
  const AtomicFile draft(world(), folder / "a", bytes);
  CHECK(stripes_asked() == stripes);
}

}  // namespace dspmv::test

/// Listens in, through MPI's profiling interface.
int MPI_File_open(MPI_Comm comm, const char* filename, int amode, MPI_Info info, MPI_File* fh) {
  if (info != MPI_INFO_NULL && !std::filesystem::exists(filename)) {
    std::array<char, 16> value{};
    int is_set = 0;
    MPI_Info_get(info, "striping_factor", value.size() - 1, value.data(), &is_set);
    dspmv::test::stripes_asked() = value.data();
  }
  return PMPI_File_open(comm, filename, amode, info, fh);
}
