#pragma once

#include "core/norms.hpp"
#include "core/phases.hpp"
#include "dist/matrix/distributed_csr.hpp"

namespace dspmv {

/// Collective. A norm is infinite only if its true value is beyond a double.
template <Scalar T>
MatrixNorms matrix_norms(DistributedCsr<T> a, PhaseClock& clock);

}  // namespace dspmv
