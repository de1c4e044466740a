#pragma once

// Changes to the rows on the hosts. All of this is collective.

#include <limits>
#include <optional>
#include <string>

#include "core/transforms.hpp"
#include "partition/redistribute.hpp"

namespace dspmv {

DistributedRows symmetrized(const Comm& comm, DistributedRows a, Symmetrization how, Balance balance);

template <Scalar T>
constexpr double symmetry_tolerance = 32 * std::numeric_limits<T>::epsilon();

/// Where A differs most from its transpose, and by how much. A difference does not count if it is within `tolerance` of
/// the largest entry, and is also small beside the largest entries of its own two rows.
std::optional<Entry> find_asymmetry(const Comm& comm, const DistributedRows& a, double tolerance,
                                    bool ignores_diagonal);

std::string describe_asymmetry(const Entry& found);

/// D - W, or D^-1/2 (D - W) D^-1/2. It ignores self-loops, and refuses negative weights in the matrix `name`.
DistributedRows laplacian_of(const Comm& comm, const DistributedRows& w, Laplacian kind, const std::string& name);

}  // namespace dspmv
