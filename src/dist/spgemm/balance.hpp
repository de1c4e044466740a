#pragma once

#include <span>

#include "dist/matrix/distributed_csr.hpp"

namespace dspmv {

/// Collective. Cuts the rows of the first factor so that each rank gets equally many products. With three factors
/// those of the second multiplication are an upper bound, since the first has not merged its terms yet. It takes at
/// most so much `room` on the device.
template <Scalar T>
Partition balance_products(std::span<const DistributedCsr<T>> factors, Count room);

}  // namespace dspmv
