#pragma once

// The values of binary and PETSc files. Their size tells their width, but complex64 is as wide as float64, and half
// of the float64 values of a file that was cut take the room of all its float32 ones.

#include "io/packed/packed.hpp"
#include "io/sources/stored_type.hpp"

namespace dspmv {

/// Values as the size of their file has them.
struct PackedValues {
  Count offset = 0;
  Count count = 0;
  NumberType type;
  bool is_sparse = false;  ///< They are the entries of a sparse matrix, rather than a vector or a dense one.

  [[nodiscard]] bool fit(Count bytes) const { return bytes == type.bytes || (bytes != 0 && count == 0); }
};

/// The width that --stored gives, or 0. Refuses a complex type.
Count bytes_stated_by(StoredType stored, const std::string& name);

/// Fails unless they are real.
SharedArray real_values(const SharedBytes& file, const PackedValues& values);

/// For values that the stated width does not fit. Refuses them if their bits show that they are of another type.
void require_plausible(const Bytes& file, const PackedValues& values, Count stated_bytes);

/// The stated width may be meant for another input. Empty unless it was passed over.
std::string caveat_on(const PackedValues& values, Count stated_bytes);

}  // namespace dspmv
