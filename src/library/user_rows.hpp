#pragma once

#include "dist/matrix/distributed_csr.hpp"
#include "dspmv/operators.hpp"

namespace dspmv::library {

/// Collective. Tests a user's CSR arrays, and copies them into canonical form. All of that happens on the device.
template <RealScalar T>
DistributedCsr<T> adopt_rows(const Context& context, Index cols, Integers starts, Integers columns,
                             std::span<const T> values, std::optional<Count> local_cols);

}  // namespace dspmv::library
