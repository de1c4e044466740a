#pragma once

// NumPy's .npy arrays, and the zip files of them in which SciPy saves a sparse matrix.

#include <memory>
#include <string_view>
#include <vector>

#include "io/sources/input_file.hpp"
#include "io/sources/source.hpp"

namespace dspmv::numpy {

bool has_mark(std::string_view head);
bool is_sparse_matrix(const std::vector<Member>& members);

/// An array of one or two dimensions.
std::unique_ptr<MatrixSource> open_dense(const InputFile& file, Role role);

/// CSR, CSC or COO.
std::unique_ptr<MatrixSource> open_sparse(const InputFile& file);

}  // namespace dspmv::numpy
