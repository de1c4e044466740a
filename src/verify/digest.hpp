#pragma once

#include <cstdint>

#include "io/sources/scan.hpp"
#include "verify/verdict.hpp"

namespace dspmv {

/// Stands for the positions and bits of some entries, in any order. Two that differ agree by a chance of 2^-64.
struct Digest {
  Count entries = 0;
  std::uint64_t hash = 0;

  Digest operator+(const Digest& other) const { return {entries + other.entries, hash + other.hash}; }
};

/// Of those of these rows that are selected. An imaginary part of zero is the same as none.
template <WideScalar V>
Digest digest_of(const GlobalCsr<V>& rows, Index first_row, const RowSelection& selection);

/// Of the selected rows, read anew and rounded to T. In a vector, a zero is the same as no entry. `scan_blocks`
/// explains the last argument.
template <Scalar T>
Digest digest_of_source(const MatrixSource& source, const RowSelection& selection, Role role = Role::matrix,
                        Count held_entries = default_held_entries);

Verdict compare_digests(const Digest& actual, const Digest& expected);

}  // namespace dspmv
