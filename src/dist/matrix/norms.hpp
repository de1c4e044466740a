#pragma once

#include "core/norms.hpp"
#include "core/phases.hpp"
#include "device/context.hpp"
#include "partition/local_rows.hpp"

namespace dspmv {

/// Collective. A norm is infinite only if its true value is beyond a double.
MatrixNorms matrix_norms(const Context& context, LocalRows<double> a, PhaseClock& clock);

}  // namespace dspmv
