#pragma once

// A draft lies in a hidden folder beside its target, which only its owner can enter, whatever mode a library creates
// files with. The writer holds a lock in there, which the system frees when the writer dies.

#include <string>
#include <vector>

#include "core/types.hpp"
#include "io/file_descriptor.hpp"

namespace dspmv {

/// Rank-local. The folder of one draft, which `discard_drafts` knows for as long as this lives.
class DraftFolder {
 public:
  /// A new name for the folder of a draft for `path`.
  static std::string name_for(const std::string& path);

  explicit DraftFolder(std::string name);
  DraftFolder(const DraftFolder&) = delete;
  DraftFolder& operator=(const DraftFolder&) = delete;
  ~DraftFolder();

  [[nodiscard]] std::string draft() const;

  /// On one rank. Makes the folder, and in it an empty draft for `path` that will grow to about `bytes`.
  void create(const std::string& path, double bytes = 0);

  /// On that rank. The draft takes the name `path`, and the permissions of the file that had it, or of any new one.
  void put_in_place(const std::string& path);

 private:
  void remove();

  std::string name_;
  std::size_t slot_ = 0;
  FileDescriptor lock_;
};

/// Removes the drafts of a process that is about to die. A signal handler may call it.
void discard_drafts() noexcept;

/// Removes the drafts for `path` whose writers have died. Returns those of which it cannot tell, or which it may
/// not remove.
std::vector<std::string> remove_abandoned_drafts(const std::string& path);

}  // namespace dspmv
