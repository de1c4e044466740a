#pragma once

#include "core/phases.hpp"
#include "io/sources/entry_pieces.hpp"
#include "partition/redistribute.hpp"

namespace dspmv {

/// Collective. The estimate, for which only rank 0 reads.
double expected_entries(const Comm& comm, const MatrixSource& source);

/// Collective. Complex only if some imaginary part is not zero. It stops at the first one that it finds, and looks all
/// over the source before it reads on.
Field field_of_values(const Comm& comm, const MatrixSource& source);

/// Collective. Cuts the rows into `parts` by their lengths alone, so that every entry can be read by the rank that
/// keeps it.
Partition cut_rows(const Comm& comm, const RowSource& source, Balance balance, int parts);

/// Collective. Shows `visit` this rank's share of the entries, in a loop of one stage. The shares follow one another in
/// the order of the source. It fails unless they add up to what the source promised.
template <WideScalar V>
void read_own_share(const Comm& comm, const MatrixSource& source, const EntryPieces::Visitor<V>& visit);

/// Collective. Each rank reads only its share of the source, and ends up with its own rows.
template <WideScalar V>
DistributedRows<V> load_rows(const Comm& comm, const MatrixSource& source, Balance balance, PhaseClock& clock);

/// Collective. Rounding to float32 is harmless while its error is small beside the largest value, which must therefore
/// not underflow. `largest` is this rank's.
template <Scalar T>
void require_normal_scale(const Comm& comm, const std::string& name, double largest) {
  if (!is_single_precision<T>) return;
  largest = comm.max(largest);
  if (largest == 0 || largest >= std::numeric_limits<float>::min()) return;
  throw SharedError(
      bad_input("{}: its values reach only {}, which is too small for f32; use --precision f64", name, largest));
}

/// Collective. The rows of a matrix of one column, as a stretch of a vector.
template <Scalar T>
std::vector<T> elements_of(const Comm& comm, const GlobalCsr<Wide<T>>& column) {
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
