#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "core/comm.hpp"
#include "io/sources/source.hpp"
#include "io/sources/stored_type.hpp"

namespace dspmv {

/// Collective. `name` is FILE, FILE:/part or gen:KIND:SIZE.
/// A vector comes as a matrix of one column.
std::unique_ptr<MatrixSource> open_matrix(const Comm& comm, const std::string& name, std::uint64_t seed,
                                          Role role = Role::matrix, StoredType stored = StoredType::inferred);

/// The same for up to `most` vectors, as columns. A single row is one vector.
std::unique_ptr<MatrixSource> open_vectors(
    const Comm& comm, const std::string& name, std::uint64_t seed, int most, StoredType stored,
    std::string_view advice = "Is it the matrix, or an image that must be flattened?");

/// Collective. The field of what those open. It reads no more of a text than its header.
Field stored_field(const Comm& comm, const std::string& name, Role role, StoredType stored);

/// How a StoredType suits an input.
enum class StoredFit : std::uint8_t {
  needless,  ///< It is neither a binary nor a PETSc file.
  misfit,
  fit,
};

/// Collective.
StoredFit fit_of(const Comm& comm, const std::string& name, Role role, StoredType stored);

/// The path that the name of a matrix or vector reads from, if it is one.
std::string file_behind(const std::string& name);

}  // namespace dspmv
