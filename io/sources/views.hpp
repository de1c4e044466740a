#pragma once

// Sources that rearrange the entries of another.

#include <cstdint>
#include <memory>
#include <string>

#include "io/sources/source.hpp"

namespace dspmv {

enum class Symmetry : std::uint8_t { general, symmetric, skew, hermitian };

std::unique_ptr<MatrixSource> transposed(std::unique_ptr<MatrixSource> source);

/// The conjugate transpose.
std::unique_ptr<MatrixSource> adjoint(std::unique_ptr<MatrixSource> source);

/// The whole of a matrix of which either triangle is stored. `declaration` names what in the file gives the symmetry.
/// The diagonal stays as it is stored, even where the symmetry would rule it out.
std::unique_ptr<MatrixSource> mirrored(std::unique_ptr<MatrixSource> triangle, Symmetry symmetry,
                                       std::string declaration);

}  // namespace dspmv
