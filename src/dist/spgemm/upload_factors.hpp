#pragma once

#include "core/phases.hpp"
#include "dist/spgemm/factors.hpp"
#include "partition/redistribute.hpp"

namespace dspmv {

/// Matrices to be multiplied from left to right. One may occur twice.
template <WideScalar V>
using Factors = std::span<const DistributedRows<V>* const>;

/// Collective. From rows on the hosts, whose shapes fit together. Balance::entries moves the rows of the first factor
/// so that each rank has equally many products, and Balance::rows leaves them where they are.
template <Scalar T>
FetchedFactors<T> upload_factors(const Context& context, Factors<Wide<T>> factors, Balance balance,
                                 ProductSettings settings, PhaseClock& clock);

}  // namespace dspmv
