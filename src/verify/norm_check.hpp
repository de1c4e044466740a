#pragma once

#include "core/norms.hpp"
#include "io/sources/source.hpp"
#include "verify/verdict.hpp"

namespace dspmv {

/// Works out serially the norms of all of `a`, with its values rounded to T, and compares. It takes a pass for
/// as many columns as have their sums in `room` bytes, and may hold as many bytes of entries that are in no order.
template <Scalar T>
Verdict check_norms(const MatrixSource& a, const MatrixNorms& norms, Count room = std::numeric_limits<Count>::max());

}  // namespace dspmv
