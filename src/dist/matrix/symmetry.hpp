#pragma once

// Tests of a square matrix on its devices. All of this is collective.

#include <limits>
#include <optional>
#include <string>

#include "dist/matrix/distributed_csr.hpp"

namespace dspmv {

/// Whether A = A^T exactly. Stored zeros do not count.
template <Scalar T>
bool equals_its_transpose(const DistributedCsr<T>& a);

template <Scalar T>
constexpr double symmetry_tolerance = 32 * std::numeric_limits<T>::epsilon();

/// Where A differs most from its transpose, and by how much. A difference does not count if it is within the
/// `symmetry_tolerance` of the largest entry, and is also small beside the largest entries of its own two rows.
template <Scalar T>
std::optional<Entry> find_asymmetry(const DistributedCsr<T>& a, bool ignores_diagonal);

std::string describe_asymmetry(const Entry& found);

}  // namespace dspmv
