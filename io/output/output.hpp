#pragma once

// Results, in the format that their extension names. All of this is collective.

#include <functional>
#include <span>
#include <string>

#include "io/output/atomic_file.hpp"
#include "io/output/dense_results.hpp"
#include "io/output/result_formats.hpp"
#include "io/output/row_writer.hpp"
#include "io/remarks.hpp"

namespace dspmv {

/// Gets the name of the complete draft, and may throw to keep it from being put in place.
using DraftCheck = std::function<void(const std::string&)>;

/// The ranks' stretches, in their order. A format with named arrays calls them `name`.
template <Scalar T>
void write_vector(const Comm& comm, const std::string& path, const std::string& name, std::span<const T> stretch,
                  const Provenance& provenance, const DraftCheck& check = nullptr);

template <Scalar T>
void write_dense(const Comm& comm, const std::string& path, const DenseResults<T>& results,
                 const Provenance& provenance);

/// A sparse matrix of T that streams to a file. For a format that goes by columns, it waits on the hosts until
/// `finish`.
template <Scalar T>
class MatrixOutput {
 public:
  /// This rank will append as many rows and entries as `starts` describes, after those of the ranks below it.
  /// If all ranks have those `rows` already, text comes out shorter.
  MatrixOutput(const Comm& comm, const std::string& path, Index cols, std::span<const Count> starts,
               const Provenance& provenance, const GlobalCsr<Wide<T>>* rows = nullptr);

  void append(const GlobalCsr<Wide<T>>& rows);

  /// Without this, nothing is left behind.
  void finish(const DraftCheck& check = nullptr);

 private:
  Comm comm_;
  AtomicFile draft_;
  std::unique_ptr<RowWriter<Wide<T>>> writer_;
};

}  // namespace dspmv
