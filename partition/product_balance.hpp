#pragma once

#include <span>

#include "partition/redistribute.hpp"

namespace dspmv {

/// Matrices to be multiplied from left to right. One may occur twice.
using Factors = std::span<const DistributedRows* const>;

/// Collective. Cuts the rows of the first factor so that each rank gets equally many products. With three factors
/// those of the second multiplication are an upper bound, since the first has not merged its terms yet.
Partition balance_products(const Comm& comm, Factors factors);

}  // namespace dspmv
