#pragma once

#include "io/sources/row_blocks.hpp"
#include "io/sources/row_selection.hpp"

namespace dspmv {

/// `scan_blocks` for a source whose entries come in any order.
template <WideScalar V>
void scan_entries(const MatrixSource& source, const RowSelection& selection, const BlockVisitor<V>& visit, int stages,
                  Count held_entries);

}  // namespace dspmv
