#pragma once

// Binary CSR and its vector file: little-endian and unpadded, with the value type told by the size of the file.
//   matrix: int32 id, rows, cols; uint64 nnz; int32 row_length[rows]; int32 col[nnz]; float32|float64 value[nnz]
//   vector: int32 id, length; float32|float64 value[length]

#include <memory>
#include <vector>

#include "io/input_file.hpp"
#include "io/source.hpp"

namespace dspmv::binary {

/// Collective.
std::unique_ptr<MatrixSource> open_matrix(const Comm& comm, const InputFile& file);

/// Collective. This rank's stretch of the vector.
std::vector<double> read_vector(const Comm& comm, const InputFile& file);

}  // namespace dspmv::binary
