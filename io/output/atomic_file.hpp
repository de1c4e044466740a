#pragma once

#include <functional>
#include <string>

#include "core/comm.hpp"
#include "io/output/draft_folder.hpp"

namespace dspmv {

/// Refuses a path at which no file can be made. It leaves nothing behind.
void require_writable(const std::string& path);

/// A file that is made under another name. It takes the name `path` only when it is complete, so a failure leaves an
/// earlier file as it was. Every member is collective.
class AtomicFile {
 public:
  /// Makes an empty file, which will grow to about `bytes`.
  AtomicFile(const Comm& comm, std::string path, double bytes);

  [[nodiscard]] std::string name() const { return folder_.draft(); }

  /// Runs collective `work` on the file, and says which one was not written if that fails.
  void write(const std::function<void()>& work) const;
  void put_in_place();

 private:
  Comm comm_;
  std::string path_;
  DraftFolder folder_;
};

/// Collective. `write(name)` is collective too, and makes all of an AtomicFile.
void replace_file(const Comm& comm, const std::string& path, double bytes,
                  const std::function<void(const std::string&)>& write);

/// The same for a short text. It makes no MPI call, so any thread may use it.
void replace_file(const std::string& path, const std::string& text);

}  // namespace dspmv
