#pragma once

// The values of binary and PETSc files. Their size tells their width, but complex64 is as wide as float64, and half
// of the float64 values of a file that was cut take the room of all its float32 ones.

#include "io/packed/packed.hpp"
#include "io/sources/stored_type.hpp"

namespace dspmv {

/// The width that --stored gives, or 0.
Count bytes_stated_by(StoredType stored);

/// Values as the size of their file has them.
struct PackedValues {
  Count offset = 0;
  Count count = 0;
  Count bytes = 0;  ///< Of each.
  std::endian order = std::endian::little;
  bool is_sparse = false;  ///< They are the entries of a sparse matrix, rather than a vector or a dense one.

  [[nodiscard]] bool fit(StoredType stored) const {
    return stored != StoredType::inferred && (bytes == bytes_stated_by(stored) || count == 0);
  }
};

/// In the stated type if that fits, and else as float32, float64 or complex128.
SharedArray open_values(const SharedBytes& file, const PackedValues& values, StoredType stored);

/// For values that the stated type does not fit. Refuses them if their bits show that they are of another type.
void require_plausible(const Bytes& file, const PackedValues& values, StoredType stored);

/// The stated type may be meant for another input. Empty unless it was passed over.
std::string caveat_on(const PackedValues& values, StoredType stored);

}  // namespace dspmv
