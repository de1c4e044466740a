#pragma once

#include "solvers/krylov/krylov.hpp"

namespace dspmv {

/// The Lanczos steps of one survey.
inline constexpr int survey_steps = 24;

struct Survey {
  Filter filter;
  bool is_final;  ///< If not, another survey with this filter will see the wanted end more closely.
};

/// A few Lanczos steps from a random vector give a quadrature of the spectrum: n times a Ritz value's weight estimates
/// how many eigenvalues lie near it. This places the cut of a filter behind about `count` of them, and no nearer to the
/// top than `resolution`. `used` is the filter that the steps were taken with.
Survey read_survey(const Ritz& ritz, const Filter& used, Which which, Index n, double count, double resolution);

/// A value below all eigenvalues, from the coefficients of a survey without a filter and its `lowest` Ritz value.
double bound_far_end(const DenseMatrix& tridiagonal, double last_beta, Index n, double lowest, double norm);

}  // namespace dspmv
