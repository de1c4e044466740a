#pragma once

// MATLAB 7.3 files: HDF5 behind a block of MATLAB's own, with each variable stored by columns.

#include <memory>
#include <string>

#include "io/hdf5/writer.hpp"
#include "io/output/row_writer.hpp"
#include "partition/redistribute.hpp"

namespace dspmv::matlab {

/// A file that is being made. Every member is collective.
class NewFile {
 public:
  NewFile(const Comm& comm, const std::string& path, const std::string& provenance);

  /// A list becomes a column.
  template <Scalar T>
  void add_array(const std::string& name, const ArrayStretch<T>& array);

  /// A sparse variable, from its transpose. MATLAB has these in double precision.
  template <WideScalar V>
  void add_sparse(const std::string& name, DistributedRows<V> transpose);

  void close();

 private:
  void add_empty(const std::string& name, Shape shape);

  Comm comm_;
  std::string path_;
  hdf5::NewFile file_;
};

/// Collective. Refuses a matrix that `create_matrix` clearly has no memory for.
template <WideScalar V>
void require_room_to_transpose(const Comm& comm, const std::string& path, const RowShare<V>& share);

/// Collective. The sparse variable A. No column is complete before the last row, so all rows wait on the hosts.
template <WideScalar V>
std::unique_ptr<RowWriter<V>> create_matrix(const Comm& comm, const std::string& path, const RowShare<V>& share,
                                            const std::string& provenance);

}  // namespace dspmv::matlab
