#pragma once

#include <memory>
#include <string>

#include "core/comm.hpp"
#include "io/output/row_writer.hpp"

namespace dspmv::binsparse {

/// Collective. CSR at the root of a new file, with values of type T.
template <Scalar T>
std::unique_ptr<RowWriter<Wide<T>>> create_matrix(const Comm& comm, const std::string& path,
                                                  const RowShare<Wide<T>>& share, const std::string& provenance);

}  // namespace dspmv::binsparse
