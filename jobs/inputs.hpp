#pragma once

#include <string>

#include "io/source.hpp"
#include "io/vector_input.hpp"
#include "jobs/run.hpp"
#include "partition/split_matrix.hpp"

namespace dspmv {

/// Collective. Opens a matrix, and refuses it at once if the ranks could not hold it.
std::unique_ptr<MatrixSource> open_input(const Run& run, const std::string& name);

/// Collective. Reads and partitions a matrix, with its values rounded to T and held as `Held`.
template <Scalar T, Scalar Held = T>
SplitMatrix<Held> load_input(const Run& run, const MatrixSource& source);

/// Collective. Puts the matrix and its partition in the report and the summary. Returns the number of its entries.
template <Scalar T>
Count describe_input(const Run& run, const std::string& name, const SplitMatrix<T>& a);

/// Warns that values were too small for f32.
void note_vanished(const Run& run, const std::string& name, Count values);

/// Rank-local. All of a vector, read anew for the serial check.
template <Scalar T>
std::vector<T> reread_vector(const Run& run, const std::string& name, Count length) {
  const Layout whole(Comm::self(), Partition::even(length, 1));
  return VectorInput<T>(Comm::self(), name, length, "as it had at first", run.options.seed).local_part(whole);
}

}  // namespace dspmv
