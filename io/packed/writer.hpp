#pragma once

// Binary CSR, the binary vector and PETSc's objects are all a header of integers, and then packed arrays.

#include <memory>
#include <span>
#include <vector>

#include "io/output/row_writer.hpp"
#include "io/packed/packed.hpp"

namespace dspmv {

struct PackedHeader {
  std::vector<Index> words;
  NumberType word;  ///< Of the row lengths and columns too.
};

/// Collective. Row lengths, columns, and values of type T.
template <Scalar T>
std::unique_ptr<RowWriter<Wide<T>>> create_packed_matrix(const Comm& comm, const std::string& path,
                                                         const PackedHeader& header, const RowShare<Wide<T>>& share);

/// Collective.
template <Scalar T>
void write_packed_vector(const Comm& comm, const std::string& path, const PackedHeader& header,
                         std::span<const T> stretch);

}  // namespace dspmv
