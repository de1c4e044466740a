#pragma once

#include "dist/matrix/distributed_csr.hpp"

namespace dspmv {

/// Collective. Each rank fetches the rows that it lacks, and drops those that it is to lose.
template <Scalar T>
DistributedCsr<T> with_rows_under(const Partition& owners, DistributedCsr<T> a);

}  // namespace dspmv
