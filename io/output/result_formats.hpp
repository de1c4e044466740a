#pragma once

// Which results the format that an extension names can hold. Jobs ask before they compute.

#include <cstdint>
#include <string>
#include <string_view>

#include "io/sources/source.hpp"

namespace dspmv {

enum class ResultFormat : std::uint8_t { hdf5, matrix_market, matlab, npz, npy, petsc, binary_csr, binary_vector };

/// Of a path that has passed one of the next two.
ResultFormat result_format(const std::string& path);

/// Refuses a path whose extension cannot hold that kind of result.
void require_extension(const std::string& path, Role role);

/// The same for DenseResults, which a message calls `what`.
void require_dense_extension(const std::string& path, std::string_view what);

/// Collective. Refuses a result that is complex, or has too many rows or columns, if its format cannot hold that. An
/// empty path takes any.
void require_room_in_format(const std::string& path, Shape shape, Field field);

/// Whether it names a .csr or .vec file, which holds only real values, and sizes of 32 bits.
bool is_plain_binary(const std::string& path);

/// Whether the format has no form for a sparse matrix.
bool is_only_for_vectors(const std::string& path);

/// Whether it has a place for Remarks.
bool keeps_remarks(const std::string& path);

/// What the user must know to read a result of T back, if anything.
template <Scalar T>
std::string caveat_on_result(const std::string& path) {
  if (!std::same_as<T, Complex<float>> || result_format(path) != ResultFormat::petsc) return {};
  return path + ": has no room to say that its values are complex64, and not float64; read it with --stored c64";
}

}  // namespace dspmv
