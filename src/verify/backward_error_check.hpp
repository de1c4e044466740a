#pragma once

#include "verify/least_squares_check.hpp"

namespace dspmv {

/// Adds to a verdict that x solves a problem which differs from the given one only slightly, in each row and in each
/// column by itself.
template <Scalar T>
void check_backward_errors(const ReferenceOperator<T>& a, const LeastSquaresClaim<Wide<T>>& claim,
                           const ResidualCertificate<Wide<T>>& certificate, Verdict& verdict);

}  // namespace dspmv
