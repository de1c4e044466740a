#pragma once

#include <functional>

#include "dist/spgemm/plan.hpp"

namespace dspmv {

/// Collective: every rank is called equally often, with its rows of the result in order, and with none once it has
/// run out of them. `rows` counts from the first row of the whole result.
template <WideScalar V>
using PieceVisitor = std::function<void(Range rows, const GlobalCsr<V>& piece)>;

struct Evaluation {
  double seconds = 0;    ///< That the slowest rank took to count and fill its rows.
  double frobenius = 0;  ///< Not finite if an entry or the norm overflows.
};

/// Collective. Forms the batches one after another, and streams them to `visit`, if there is one, in pieces of some
/// megabytes or of one row.
template <Scalar T>
Evaluation evaluate(SpgemmPlan<T>& plan, const PieceVisitor<Wide<T>>& visit = {});

}  // namespace dspmv
