#pragma once

#include <memory>

#include "io/sources/input_file.hpp"
#include "io/sources/source.hpp"

namespace dspmv::hdf5 {

/// Collective. The group or dataset that is named, or else the one that the file is plainly about.
std::unique_ptr<MatrixSource> open_matrix(const Comm& comm, const InputFile& file, Role role);

}  // namespace dspmv::hdf5
