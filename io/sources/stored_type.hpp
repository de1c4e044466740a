#pragma once

#include <cstdint>

namespace dspmv {

/// The type of the values in binary and PETSc files, which do not record it.
enum class StoredType : std::uint8_t { inferred, f32, f64, c64, c128 };

}  // namespace dspmv
