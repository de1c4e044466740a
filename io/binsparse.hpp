#pragma once

#include <memory>

#include "io/input_file.hpp"
#include "io/row_writer.hpp"
#include "io/source.hpp"

namespace dspmv::binsparse {

/// Collective. Binsparse 0.1 in HDF5: general CSR, with indices and values of any width.
std::unique_ptr<MatrixSource> open_matrix(const Comm& comm, const InputFile& file);

/// Collective. CSR at the root of a new file, with values of type T.
template <Scalar T>
std::unique_ptr<RowWriter> create_matrix(const Comm& comm, const std::string& path, const RowShare& share,
                                         const std::string& provenance);

}  // namespace dspmv::binsparse
