#pragma once

#include <string>

#include "jobs/runtime/run.hpp"

namespace dspmv {

/// Collective. Puts the matrix and its partition in the report and the summary. Returns the number of its entries.
/// `held` says whether any --transpose has been applied to it.
template <Scalar T>
Count describe_input(const Run& run, const std::string& name, const DistributedCsr<T>& a,
                     Orientation held = Orientation::plain);

/// Collective. The same for a matrix as `open_as_used` gives it, of which this rank has read so many entries.
Count describe_rows(const Run& run, const MatrixSource& source, Count local_entries);

/// Collective. The largest of the ranks' amounts over their mean.
double imbalance_of(const Comm& comm, Count mine);

/// Puts a matrix in the summary.
void say_matrix(const Run& run, std::string_view label, const std::string& name, Orientation orientation, Shape shape,
                Count entries);

}  // namespace dspmv
