#pragma once

#include "dist/matrix/distributed_csr.hpp"
#include "dspmv/operators.hpp"
#include "library/numbers.hpp"

namespace dspmv::library {

/// Collective. Tests a user's CSR arrays, and copies them into canonical form. All of that happens on the device.
template <Scalar T>
DistributedCsr<T> adopt_rows(const Context& context, Index cols, Integers starts, Integers columns,
                             std::span<const Standard<T>> values, std::optional<Count> local_cols);

}  // namespace dspmv::library
