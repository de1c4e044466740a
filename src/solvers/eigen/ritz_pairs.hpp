#pragma once

// The first columns of some bases, taken as eigenvectors or singular vectors. Everything here is collective.

#include "solvers/krylov/dense_matrix.hpp"
#include "solvers/krylov/operator_pair.hpp"

namespace dspmv {

template <WideScalar V>
struct RitzPairs {
  DenseMatrix<V> projected;       ///< U^H A V
  std::vector<double> values;     ///< Its diagonal, which is real.
  std::vector<double> residuals;  ///< With two sides, the larger of |A v - s u| and |A^H u - s v|.
};

/// With a product for each column and side.
template <Scalar T>
RitzPairs<Wide<T>> measure(OperatorPair<T>& operators, std::vector<Basis<T>>& bases, int count);

/// Rayleigh-Ritz: turns the columns into the best pairs that they span, and measures those.
template <Scalar T>
RitzPairs<Wide<T>> refine(OperatorPair<T>& operators, std::vector<Basis<T>>& bases, const RitzPairs<Wide<T>>& pairs);

/// Column i becomes what column order[i] was, in the bases, the values and the residuals.
template <Scalar T>
void select(std::vector<Basis<T>>& bases, RitzPairs<Wide<T>>& pairs, const std::vector<int>& order);

}  // namespace dspmv
