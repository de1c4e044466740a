#pragma once

#include "jobs/reports/spectrum_report.hpp"
#include "jobs/runtime/checkpoints.hpp"

namespace dspmv {

/// Collective. The largest singular triplets of a matrix of `entries`, found `repeat` times. `orientation` is
/// how it was made from its source.
template <Scalar T>
SpectrumReport<T> find_singular_values(const Run& run, SplitMatrix<T> a, Count entries, Orientation orientation,
                                       SpectrumOptions options, Checkpoints<T>& checkpoints, bool center = false,
                                       Count repeat = 1);

}  // namespace dspmv
