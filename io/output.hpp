#pragma once

#include <functional>
#include <string>
#include <vector>

#include "io/row_writer.hpp"
#include "partition/layout.hpp"

namespace dspmv {

/// Refuses a path at which no file can be made. It leaves nothing behind.
void require_writable(const std::string& path);

/// Refuses a path whose extension cannot hold a result.
void require_result_extension(const std::string& path);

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

/// Collective. By extension: the dataset `name` with `provenance` in HDF5, or a Matrix Market array.
template <Scalar T>
void write_vector(const std::string& path, const std::string& name, const Layout& layout, const std::vector<T>& local,
                  const std::string& provenance);

/// A sparse matrix of T that streams to a file, by extension Binsparse or Matrix Market. Every member is collective.
template <Scalar T>
class MatrixOutput {
 public:
  /// This rank will append as many rows and entries as `starts` describes, after those of the ranks below it.
  MatrixOutput(const Comm& comm, const std::string& path, Index cols, std::span<const Count> starts,
               const std::string& provenance);

  void append(const GlobalCsr& rows);

  /// Without this, nothing is left behind.
  void finish();

 private:
  Comm comm_;
  Draft draft_;
  std::unique_ptr<RowWriter> writer_;
};

}  // namespace dspmv
