#pragma once

#include <functional>
#include <string>

#include "core/comm.hpp"

namespace dspmv {

/// Refuses a path at which no file can be made. It leaves nothing behind.
void require_writable(const std::string& path);

/// Rank-local. Removes the drafts for `path` that killed runs have left.
void remove_stale_drafts(const std::string& path);

/// A file that is made under another name. It takes the name `path` only when it is complete, so a failure leaves an
/// earlier file as it was. Every member is collective.
class Draft {
 public:
  Draft(const Comm& comm, std::string path);
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft();

  [[nodiscard]] const std::string& name() const { return name_; }

  /// Runs collective `work` on the file, and says which one was not written if that fails.
  void write(const std::function<void()>& work) const;
  void put_in_place() const;

 private:
  Comm comm_;
  std::string path_;
  std::string name_;
};

/// Collective. `write(name)` is collective too, and makes all of a Draft.
void replace_file(const Comm& comm, const std::string& path, const std::function<void(const std::string&)>& write);

/// The same for a short text. It makes no MPI call, so any thread may use it.
void replace_file(const std::string& path, const std::string& text);

}  // namespace dspmv
