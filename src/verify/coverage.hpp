#pragma once

// Which rows a check looks at.

#include <cstdint>
#include <string>

#include "io/sources/scan.hpp"

namespace dspmv {

enum class Coverage : std::uint8_t { full, sample };

/// All rows, or up to 65,536 of them in up to 256 evenly spread stretches, among them the first row and the last.
/// If all rows take this many `products`, a sample shrinks until it takes about `most_products`.
RowSelection select_rows(Index rows, Coverage coverage, std::uint64_t seed, Count products = 0,
                         double most_products = 1e9);

/// "every row", or how large the sample is.
std::string scope_of(const RowSelection& selection, Index rows);

}  // namespace dspmv
