#include "io/sources/input_file.hpp"

#include <filesystem>

#include "core/text.hpp"
#include "io/hdf5/library.hpp"
#include "io/packed/numpy.hpp"
#include "io/packed/petsc.hpp"
#include "io/sources/gene_lists.hpp"
#include "io/text/matrix_market.hpp"

namespace dspmv {
namespace {

namespace fs = std::filesystem;

constexpr Count head_bytes = 256;

Count size_of_file(const std::string& path) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (error) throw bad_input("{}: {}", path, error.message());
  if (!fs::is_regular_file(status)) {
    throw bad_input("{}: not a regular file, so the ranks cannot read it in shares", path);
  }
  return static_cast<Count>(fs::file_size(path));
}

/// Files that people mistake for ones we read.
void refuse_lookalike(const std::string& name, std::string_view head) {
  if (head.empty()) throw bad_input("{}: the file is empty", name);
  if (head.starts_with("MATLAB 5.0")) {
    throw bad_input("{}: is an older kind of MATLAB file; save it again with -v7.3. {}", name, formats_read);
  }
  if (head.starts_with("\xff\xfe") && head.size() > 3 && head[2] != 0 && head[3] == 0) {
    throw bad_input("{}: is text in UTF-16; save it as UTF-8", name);
  }
  if (const std::string lower = lower_case(head);
      lower.find("<html") != std::string::npos || lower.find("<!doctype html") != std::string::npos) {
    throw bad_input("{}: holds a web page, as a download that failed does. {}", name, formats_read);
  }
}

FileKind kind_of(const Bytes& content) {
  const std::string head = content.text(0, head_bytes);
  if (matrix_market::has_banner(head)) return FileKind::matrix_market;
  if (numpy::has_mark(head)) return FileKind::npy;
  if (petsc::has_mark(head)) return FileKind::petsc;
  refuse_lookalike(content.name(), head);
  return std::ranges::none_of(head, [](unsigned char c) { return c < '\t'; }) ? FileKind::text : FileKind::binary;
}

/// The SuiteSparse collection ships NAME/NAME.mtx, often with other matrices beside it.
bool is_namesake_of_folder(const fs::path& path) {
  return path.extension() == ".mtx" && path.stem() == path.parent_path().filename();
}

std::vector<Member> those_of(std::vector<Member> members, const std::function<bool(const std::string&)>& is_wanted) {
  std::erase_if(members, [&](const Member& member) { return !is_wanted(member.name); });
  return members;
}

/// The members that a name could mean.
std::vector<Member> candidates_in(const std::vector<Member>& members, const std::string& object) {
  if (!object.empty()) {
    std::vector<Member> exact = those_of(members, [&](const std::string& name) { return name == object; });
    if (!exact.empty()) return exact;
    return those_of(members,
                    [&](const std::string& name) { return name.ends_with(object) || name == object + ".npy"; });
  }
  std::vector<Member> namesakes = those_of(members, is_namesake_of_folder);
  if (!namesakes.empty()) return namesakes;
  const std::vector<Member> matrices =
      those_of(members, [](const std::string& name) { return lower_case(name).ends_with(".mtx"); });
  return matrices.empty() ? members : matrices;
}

Member choose_member(const InputFile& file, const std::vector<Member>& members) {
  const std::vector<Member> candidates = candidates_in(members, file.object);
  if (candidates.size() == 1) return candidates.front();
  std::vector<std::string> names;
  for (const Member& member : candidates.empty() ? members : candidates) names.push_back(member.name);
  throw bad_input("{}: {} {}; name one, as in {}:{}", file.name(),
                  candidates.empty() ? "there is no such file in the archive, which holds" : "could mean any of",
                  listing(names), file.path, printable(names.front()));
}

/// Finds the member and the kind of a file that is not HDF5.
void look_inside(InputFile& file, StoredChecksums checksums) {
  std::vector<Member> members = members_of(file.path, checksums);
  // macOS adds a hidden twin of each file.
  members = those_of(members, [](const std::string& name) { return name.find("/._") == std::string::npos; });
  if (members.empty()) throw bad_input("{}: the file is empty", file.path);
  if (file.object.empty() && numpy::is_sparse_matrix(members)) {
    file.kind = FileKind::npz;
    return;
  }

  const bool is_archive = !members.front().name.empty();
  file.member = is_archive ? choose_member(file, members) : members.front();
  if (is_archive) file.object.clear();
  const SharedBytes content = file.open();
  file.kind = kind_of(*content);
  if (file.kind == FileKind::matrix_market) {
    file.has_gene_lists = is_archive ? lies_beside_gene_lists(file.member, members) : lies_beside_gene_lists(file.path);
  }
  if ((is_archive || content->is_stream()) && (file.kind == FileKind::petsc || file.kind == FileKind::binary)) {
    throw bad_input("{}: is neither text nor a NumPy array, so it must be unpacked first. {}", content->name(),
                    formats_read);
  }
  if (!file.object.empty() && file.kind != FileKind::petsc) {
    throw bad_input("{}: not an HDF5 file, an archive or a PETSc file, so it has no {}", file.path, file.object);
  }
}

/// Collective.
void require_same_file(const Comm& comm, const std::string& path) {
  const auto fingerprint = [&] {
    const Count size = size_of_file(path);
    return std::to_string(size) + file_bytes(path, {0, size}, path)->text(0, head_bytes);
  };
  std::string roots;
  on_root(comm, [&] { roots = fingerprint(); });
  roots = comm.broadcast(roots);
  collectively(comm, [&] {
    try {
      if (!comm.is_root() && fingerprint() != roots) throw bad_input("{}: is another file", path);
    } catch (const Error& error) {
      throw bad_input("{} on rank {}, unlike on rank 0; put it on a shared file system", error.what(), comm.rank());
    }
  });
}

}  // namespace

std::string path_in(const std::string& name) {
  std::error_code ignored;
  return fs::exists(name, ignored) ? name : name.substr(0, name.rfind(":/"));
}

InputFile recognize(const Comm& comm, const std::string& name) {
  InputFile file;
  file.path = comm.broadcast(path_in(name));
  require_same_file(comm, file.path);
  on_root(comm, [&] {
    file.object = name.substr(std::min(name.size(), file.path.size() + 1));
    file.size = size_of_file(file.path);
    if (hdf5::is_hdf5(file.path)) {
      file.kind = FileKind::hdf5;
    } else {
      // A lone rank, as in the serial check, reads all of the file in any case.
      look_inside(file, comm.size() == 1 ? StoredChecksums::test : StoredChecksums::skip);
    }
  });
  return {file.path,
          comm.broadcast(file.object),
          {comm.broadcast(file.member.name), comm.broadcast(file.member.place)},
          comm.broadcast(file.kind),
          comm.broadcast(file.size),
          comm.broadcast(file.has_gene_lists)};
}

}  // namespace dspmv
