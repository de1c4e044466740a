#pragma once

#include "dist/matrix/distributed_csr.hpp"

namespace dspmv {

/// Of the rows that are not zero. The sign of a complex entry is that of its real part.
enum class Diagonal : std::uint8_t {
  one_sign,
  mixed,
  with_zeros,
  unknown,  ///< Of a map without entries.
};

/// What decides how a square system is solved.
struct MatrixSurvey {
  bool is_hermitian = false;  ///< Up to rounding.
  Diagonal diagonal = Diagonal::unknown;
  bool annihilates_constants = false;

  /// Whether a Hermitian matrix has its second sign only in rows that hold nothing but their diagonal entry.
  bool is_mixed_by_lone_rows = false;

  /// About the stiffness of the stiff parts of a model over that of its soft parts. Penalties on the diagonal and rows
  /// of the identity do not count.
  double contrast = 1;

  [[nodiscard]] bool may_be_definite() const {
    return is_hermitian && (diagonal == Diagonal::one_sign || diagonal == Diagonal::unknown);
  }
};

/// Collective. As a rule it takes one pass over the entries, which are below about 2^exponent.
template <Scalar T>
MatrixSurvey survey_matrix(const DistributedCsr<T>& a, int exponent);

/// Collective. The largest magnitude off the diagonal in each of this rank's rows.
template <Scalar T>
std::vector<double> couplings_of(const DistributedCsr<T>& a);

/// Collective. The 2-norms of the rows of A / 2^exponent.
template <Scalar T>
Vector<T> row_lengths_of(const DistributedCsr<T>& a, int exponent);

}  // namespace dspmv
