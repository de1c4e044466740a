#pragma once

#include <string>

#include "io/source.hpp"
#include "io/vector_input.hpp"
#include "jobs/run.hpp"
#include "partition/split_matrix.hpp"

namespace dspmv {

/// Collective. Opens a matrix, and refuses it at once if the ranks could not hold it.
std::unique_ptr<MatrixSource> open_input(const Run& run, const std::string& name);

/// Collective. The same for a job that only reads the rows of its first matrix, after any --transpose.
std::unique_ptr<MatrixSource> open_as_used(const Run& run, Role role = Role::matrix);

/// Collective. Refuses a matrix whose rows the ranks could not hold, as it is stored or transposed.
void require_room_for_rows(const Run& run, const MatrixSource& source, Orientation orientation);

/// Collective. Reads a matrix, with its values rounded to T.
template <Scalar T>
DistributedRows load_rounded(const Run& run, const MatrixSource& source);

/// Collective. Reads and splits a matrix, with its values rounded to T and held as `Held`.
template <Scalar T, Scalar Held = T>
SplitMatrix<Held> load_input(const Run& run, const MatrixSource& source);

/// Collective. Puts the matrix and its partition in the report and the summary. Returns the number of its entries.
template <Scalar T>
Count describe_input(const Run& run, const std::string& name, const SplitMatrix<T>& a);

/// Collective. The same for rows as `open_as_used` gives them.
Count describe_rows(const Run& run, const std::string& name, const DistributedRows& a);

/// Collective. The largest of the ranks' amounts over their mean.
double imbalance_of(const Comm& comm, Count mine);

/// Puts a matrix in the summary.
void say_matrix(const Run& run, std::string_view label, const std::string& name, Orientation orientation, Shape shape,
                Count entries);

/// Warns that values were too small for f32.
void note_vanished(const Run& run, const std::string& name, Count values);

/// Rank-local. All of a vector, read anew for the serial check.
template <Scalar T>
std::vector<T> reread_vector(const Run& run, const std::string& name, Count length) {
  const Layout whole(Comm::self(), Partition::even(length, 1));
  return VectorInput<T>(Comm::self(), name, length, "as it had at first", run.options.seed).local_part(whole);
}

}  // namespace dspmv
