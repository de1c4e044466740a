#pragma once

#include <memory>

#include "io/input_file.hpp"
#include "io/source.hpp"

namespace dspmv::binsparse {

/// Collective. Binsparse 0.1 in HDF5: general CSR, with indices and values of any width.
std::unique_ptr<MatrixSource> open_matrix(const Comm& comm, const InputFile& file);

}  // namespace dspmv::binsparse
