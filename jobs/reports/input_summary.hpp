#pragma once

#include <string>

#include "jobs/runtime/run.hpp"

namespace dspmv {

/// Collective. Puts the matrix and its partition in the report and the summary. Returns the number of its entries.
/// `held` says whether any --transpose or --adjoint has been applied to it.
template <Scalar T>
Count describe_input(const Run& run, const std::string& name, const DistributedCsr<T>& a,
                     Orientation held = Orientation::plain);

/// Collective. The same for a matrix as `open_as_used` gives it, of which this rank has read so many entries.
Count describe_rows(const Run& run, const MatrixSource& source, Field field, Count local_entries);

/// Collective. The largest of the ranks' amounts over their mean.
double imbalance_of(const Comm& comm, Count mine);

/// What is said of any matrix that a job reads.
struct MatrixFacts {
  std::string name;
  Orientation orientation;
  Field field;
  Shape shape;  ///< After any transposition.
  Count entries;
};

/// Printable, and followed by the orientation unless that is plain.
std::string name_as_used(const std::string& name, Orientation orientation);

/// Puts a matrix in the summary.
void say_matrix(const Run& run, std::string_view label, const MatrixFacts& matrix);

/// Puts it also in the report, as the job's first matrix.
void describe_matrix(const Run& run, std::string_view label, const MatrixFacts& matrix);

}  // namespace dspmv
