#pragma once

#include "core/phases.hpp"
#include "io/source.hpp"
#include "partition/redistribute.hpp"

namespace dspmv {

/// Collective. The estimate, for which only rank 0 reads.
double expected_entries(const Comm& comm, const MatrixSource& source);

/// Collective. Each rank reads only its share of the source, and ends up with its own rows.
DistributedRows load_rows(const Comm& comm, const MatrixSource& source, Balance balance, PhaseClock& clock);

/// Collective. The rows of a matrix of one column, as a stretch of a vector.
template <Scalar T>
std::vector<T> elements_of(const Comm& comm, const GlobalCsr& column) {
  return collectively(comm, [&] {
    std::vector<T> elements(column.rows());
    for (Index row = 0; row < column.rows(); ++row) {
      if (column.starts[row] < column.starts[row + 1]) {
        elements[row] = static_cast<T>(column.values[column.starts[row]]);
      }
    }
    return elements;
  });
}

}  // namespace dspmv
