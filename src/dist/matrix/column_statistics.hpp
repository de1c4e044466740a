#pragma once

// Statistics of a matrix's columns. A rank gets those of the columns that it owns.

#include <vector>

#include "dist/matrix/distributed_csr.hpp"

namespace dspmv {

template <WideScalar V>
struct Centering {
  std::vector<V> means;
  std::vector<V> means_left;  ///< Those of the matrix as it is now stored.
  long double squares = 0;    ///< Of the magnitudes in the centred matrix, over all ranks.
};

/// Collective. A column without a gap has its mean subtracted in place, which costs no memory. Only such a column can
/// have a mean that dwarfs its spread, and would lose its digits in a product. Nothing may share the values.
template <Scalar T>
Centering<Wide<T>> center_full_columns(DistributedCsr<T>& a);

/// Collective. The columns' 2-norms.
template <Scalar T>
std::vector<long double> column_norms(const DistributedCsr<T>& a);

}  // namespace dspmv
