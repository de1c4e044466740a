#pragma once

#include "core/simd.hpp"
#include "device/sell/matrix.hpp"

namespace dspmv::cpu {

/// All of the product but the adding up of pieces.
template <Scalar T>
void multiply_slices(Simd simd, const sell::Arrays<T>& a, const sell::Product<T>& product);

}  // namespace dspmv::cpu
