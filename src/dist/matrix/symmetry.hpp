#pragma once

// Tests of a square matrix on its devices. All of this is collective.

#include <limits>
#include <optional>
#include <string>

#include "dist/matrix/distributed_csr.hpp"

namespace dspmv {

/// Whether A = A^H exactly, which for a real matrix is to be symmetric. Stored zeros do not count.
template <Scalar T>
bool equals_its_adjoint(const DistributedCsr<T>& a);

template <Scalar T>
constexpr double symmetry_tolerance = 32 * std::numeric_limits<Real<T>>::epsilon();

/// A place on or below the diagonal at which A differs from its adjoint.
struct Asymmetry {
  Index row = 0;
  Index col = 0;
  double difference = 0;  ///< Its magnitude.
  Field field = Field::real;
  bool is_complex_symmetric = false;  ///< A = A^T, within the same tolerance.
};

/// Where A differs most from its adjoint. A difference does not count if it is within the `symmetry_tolerance` of the
/// largest entry, and is also small beside the largest entries of its own two rows.
template <Scalar T>
std::optional<Asymmetry> find_asymmetry(const DistributedCsr<T>& a, bool ignores_diagonal);

/// Rank-local. "the matrix is not symmetric: ...", or "the matrix is not Hermitian: ..." if it is complex.
std::string describe_asymmetry(const Asymmetry& found);

}  // namespace dspmv
