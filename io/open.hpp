#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "core/comm.hpp"
#include "io/source.hpp"

namespace dspmv {

/// Collective, as is the source's destructor. `name` is FILE, FILE:/part or gen:KIND:SIZE.
/// A vector comes as a matrix of one column.
std::unique_ptr<MatrixSource> open_matrix(const Comm& comm, const std::string& name, std::uint64_t seed,
                                          Role role = Role::matrix);

/// The same for up to `most` vectors, as columns. A single row is one vector.
std::unique_ptr<MatrixSource> open_vectors(const Comm& comm, const std::string& name, std::uint64_t seed, int most);

/// Collective. Whether a matrix that has been opened is known to be genes by cells.
bool has_genes_for_rows(const Comm& comm, const std::string& name);

/// The path that the name of a matrix or vector reads from, if it is one.
std::string file_behind(const std::string& name);

}  // namespace dspmv
