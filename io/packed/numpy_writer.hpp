#pragma once

// NumPy's .npy and .npz files. A table is stored by columns, which NumPy calls Fortran order.

#include <memory>
#include <string>
#include <vector>

#include "io/output/dense_results.hpp"
#include "io/output/row_writer.hpp"
#include "io/output/zip_packer.hpp"
#include "io/packed/number_writer.hpp"

namespace dspmv::numpy {

/// A .npz file that is being made. Every member but `numbers` is collective.
class NewArchive {
 public:
  NewArchive(const Comm& comm, const std::string& path);

  template <Scalar T>
  void add_array(const std::string& name, const ArrayStretch<T>& array);

  /// An array whose `bytes` of elements the caller writes through `numbers`. Returns the offset of the first.
  Count add_member(const std::string& name, const std::string& header, Count bytes);
  NumberWriter& numbers() { return file_; }

  void close();

 private:
  Comm comm_;
  std::string path_;
  NumberWriter file_;
  std::vector<LooseMember> members_;
};

/// Collective. A .npy file.
template <Scalar T>
void write_array(const Comm& comm, const std::string& path, const ArrayStretch<T>& array);

/// Collective. CSR with values of type T, as scipy.sparse.save_npz has it.
template <Scalar T>
std::unique_ptr<RowWriter<Wide<T>>> create_matrix(const Comm& comm, const std::string& path,
                                                  const RowShare<Wide<T>>& share);

}  // namespace dspmv::numpy
