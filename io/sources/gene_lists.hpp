#pragma once

// Cell Ranger and STARsolo leave a list of barcodes and one of genes beside a matrix that is genes by cells.

#include <string>
#include <vector>

#include "io/sources/archive.hpp"

namespace dspmv {

/// Whether both lie beside this file, or beside the one that it links to.
bool lies_beside_gene_lists(const std::string& path);

/// The same for one of the members of an archive.
bool lies_beside_gene_lists(const Member& matrix, const std::vector<Member>& members);

}  // namespace dspmv
