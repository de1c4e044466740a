#pragma once

#include "core/scalar.hpp"
#include "device/buffer.hpp"

namespace dspmv::baselines {

/// cuSPARSE's CSR or its sliced ELL, with the 32-bit offsets on which it is fastest.
template <Scalar T>
struct CusparseArrays {
  Buffer<int> starts;  ///< Of rows or of slices.
  Buffer<LocalIndex> columns;
  Buffer<T> values;

  [[nodiscard]] Count bytes() const { return starts.bytes() + columns.bytes() + values.bytes(); }
};

}  // namespace dspmv::baselines
