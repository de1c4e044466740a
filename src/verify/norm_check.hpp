#pragma once

#include "core/norms.hpp"
#include "io/source.hpp"
#include "verify/verdict.hpp"

namespace dspmv {

/// Works out serially the norms of all of `a`, with its values rounded to T, and compares.
template <Scalar T>
Verdict check_norms(const MatrixSource& a, const MatrixNorms& norms);

}  // namespace dspmv
