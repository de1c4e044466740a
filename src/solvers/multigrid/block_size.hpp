#pragma once

#include "dist/matrix/distributed_csr.hpp"

namespace dspmv {

/// Collective. The unknowns of a node, up to 6, as a sample of the rows shows them. Such rows have entries in the same
/// nodes, and shifting the first unknown of every node alike exerts no force on the others.
template <Scalar T>
int detect_block_size(const DistributedCsr<T>& a);

}  // namespace dspmv
