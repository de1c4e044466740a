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

/// Collective. Reads and splits a matrix, with its values rounded to T.
template <Scalar T>
SplitMatrix<T> load_input(const Run& run, const MatrixSource& source);

/// Collective. Puts the matrix and its partition in the report and the summary. Returns the number of its entries.
/// `held` says whether any --transpose has been applied to it.
template <Scalar T>
Count describe_input(const Run& run, const std::string& name, const SplitMatrix<T>& a,
                     Orientation held = Orientation::plain);

/// Collective. The same for rows as `open_as_used` gives them.
Count describe_rows(const Run& run, const std::string& name, const DistributedRows& a);

/// Collective. The largest of the ranks' amounts over their mean.
double imbalance_of(const Comm& comm, Count mine);

/// Puts a matrix in the summary.
void say_matrix(const Run& run, std::string_view label, const std::string& name, Orientation orientation, Shape shape,
                Count entries);

/// Warns that values were too small for f32.
void note_vanished(const Run& run, const std::string& name, Count values);

/// Collective. A vector with an element for each row or column, the `dimension`, of the matrix as it is used.
template <Scalar T>
VectorInput<T> open_vector(const Run& run, const std::string& name, Count length, std::string_view dimension,
                           int most_columns = 1) {
  const std::string role =
      fmt::format("one for each {} of the {}matrix", dimension, run.options.transpose ? "transposed " : "");
  VectorInput<T> input(run.comm(), name, length, role, run.options.seed, most_columns);
  note_vanished(run, name, input.vanished());
  return input;
}

/// Rank-local. All of a vector, read anew for the serial check.
template <Scalar T>
std::vector<T> reread_vector(const Run& run, const std::string& name, Count length, int width = 1) {
  const Layout whole(Comm::self(), Partition::even(length, 1));
  const VectorInput<T> input(Comm::self(), name, length, "as it had at first", run.options.seed, width);
  if (input.width() != width) throw bad_input("{}: changed while the job ran", name);
  return input.local_part(whole);
}

}  // namespace dspmv
