#pragma once

#include <functional>
#include <optional>

#include "dist/spgemm/sparse_product.hpp"

namespace dspmv {

/// Collective: every rank is called equally often, with its rows of the result in order, and with none once it has
/// run out of them. `rows` counts from the first row of the whole result.
using PieceVisitor = std::function<void(Range rows, const GlobalCsr& piece)>;

struct Evaluation {
  double seconds = 0;    ///< That the slowest rank's device took for its batches.
  double frobenius = 0;  ///< Not finite if an entry or the norm overflows.
};

/// Collective. Forms the batches one after another, and streams them to `visit`, if there is one, in pieces of a few
/// megabytes or of one row.
template <Scalar T>
Evaluation evaluate(const SparseProduct<T>& product, const Schedule& schedule, const PieceVisitor& visit = {});

/// Collective. The product of the factors, computed in T. It stays on the ranks that formed it, in the form in which
/// every operation takes a matrix.
template <Scalar T>
DistributedRows multiply(const Context& context, std::initializer_list<const DistributedRows*> factors,
                         ProductSettings settings = {}, std::optional<Count> cap = std::nullopt);

/// What a product may take of this rank's device if the user sets no cap. On the CPU the host needs its share too.
Count default_cap(const Context& context);

}  // namespace dspmv
