#pragma once

// Statistics of a matrix's columns. A rank gets those of the columns that it owns.

#include <vector>

#include "dist/matrix/distributed_csr.hpp"

namespace dspmv {

struct Centering {
  std::vector<double> means;
  std::vector<double> means_left;  ///< Those of the matrix as it is now stored.
  long double squares = 0;         ///< Of all entries of the centred matrix, over all ranks.
};

/// Collective. A column without a gap has its mean subtracted in place, which costs no memory. Only such a column can
/// have a mean that dwarfs its spread, and would lose its digits in a product. Nothing may share the values.
template <RealScalar T>
Centering center_full_columns(DistributedCsr<T>& a);

/// Collective. The columns' 2-norms.
template <RealScalar T>
std::vector<long double> column_norms(const DistributedCsr<T>& a);

}  // namespace dspmv
