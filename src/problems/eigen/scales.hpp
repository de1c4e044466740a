#pragma once

// Everything here is collective.

#include "problems/eigen/mass_matrix.hpp"
#include "problems/eigen/plan.hpp"
#include "solvers/pencil/pencil.hpp"

namespace dspmv {

template <Scalar T>
DiagonalSurvey survey_diagonal(const DistributedCsr<T>& a);

/// For A as it is `scaled`. Here and below, `mass` may be null.
template <Scalar T>
PencilScales hermitian_scales(const DistributedCsr<T>& a, const NormalizedMap<T>& scaled, const MassMatrix<T>* mass);

/// For A / 2^exponent, without symmetry.
template <Scalar T>
PencilScales general_scales(const DistributedCsr<T>& a, int exponent, const MassMatrix<T>* mass);

/// From products alone, which estimate the lengths of the rows and show no penalty.
template <Scalar T>
PencilScales estimate_scales(Operator<T>& a, const MassMatrix<T>* mass);

}  // namespace dspmv
