#pragma once

// PETSc's binary files: big-endian objects one after another, which declare neither their integers nor their scalars.
//   Mat: id, rows, cols, nnz; row_length[rows]; col[nnz]; value[nnz]. With nnz = -1, only value[rows * cols]
//   Vec: id, length; value[length]

#include <memory>
#include <string_view>

#include "io/packed/values.hpp"
#include "io/packed/writer.hpp"
#include "io/sources/input_file.hpp"
#include "io/sources/source.hpp"

namespace dspmv::petsc {

inline constexpr Index matrix_id = 1211216;
inline constexpr Index vector_id = 1211214;

bool has_mark(std::string_view head);

/// Collective. The object FILE:/N, counted from 1, or else the first of the kind that is wanted, or else the first.
std::unique_ptr<MatrixSource> open_matrix(const Comm& comm, const InputFile& file, Role role, StoredType stored);

/// Collective. Those of that object.
PackedValues find_values(const Comm& comm, const InputFile& file, Role role, StoredType stored);

/// With integers of 32 bits, as most builds of PETSc need them, unless the sizes take 64.
PackedHeader matrix_header(Shape shape, Count entries);
PackedHeader vector_header(Count length);

}  // namespace dspmv::petsc
