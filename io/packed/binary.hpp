#pragma once

// Binary CSR and its vector file: little-endian and unpadded, with the value type told by the size of the file.
//   matrix: int32 id, rows, cols; uint64 nnz; int32 row_length[rows]; int32 col[nnz]; value[nnz]
//   vector: int32 id, length; value[length]

#include <limits>
#include <memory>

#include "io/packed/values.hpp"
#include "io/packed/writer.hpp"
#include "io/sources/input_file.hpp"
#include "io/sources/source.hpp"

namespace dspmv::binary {

inline constexpr Index largest_size = std::numeric_limits<std::int32_t>::max();

/// Collective.
std::unique_ptr<MatrixSource> open_matrix(const Comm& comm, const InputFile& file, Role role, StoredType stored);

/// Collective. Those of what `open_matrix` opens.
PackedValues find_values(const Comm& comm, const InputFile& file, Role role);

PackedHeader matrix_header(Shape shape, Count entries);
PackedHeader vector_header(Count length);

}  // namespace dspmv::binary
