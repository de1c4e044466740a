#pragma once

#include <optional>

#include "solvers/krylov/krylov.hpp"

namespace dspmv {

/// The Lanczos steps of one survey.
inline constexpr int survey_steps = 24;

struct Survey {
  Filter filter;
  bool is_final;          ///< If not, another survey with this filter will see the wanted end more closely.
  double cut = INFINITY;  ///< The level behind the wanted values, if it shows one.
};

/// How far a filter may go beyond a gentle one.
struct FilterLimits {
  int degree;
  double gain;  ///< Of any level. A step's rounding errors grow with it.

  /// The best Ritz pairs that will be locked first. Their levels may gain more, since each step keeps clear of them.
  int outliers;
  double gain_of_outliers;
};

/// A few Lanczos steps from a random vector give a quadrature of the spectrum: n times a Ritz value's weight estimates
/// how many eigenvalues lie near it. This places the cut of a filter behind about `count` of them, and no nearer to the
/// top than `resolution`. `used` is the filter that the steps were taken with.
template <WideScalar V>
Survey read_survey(const Ritz<V>& ritz, const Filter& used, Which which, Index n, double count, double resolution);

/// A filter with the same cut and as high a degree as the limits allow, so that fewer steps orthogonalise. Empty if
/// that is below the gentle degree. The survey must have been taken without a filter.
template <WideScalar V>
std::optional<Filter> strengthen(const Ritz<V>& ritz, const Survey& survey, Which which, Index n,
                                 const FilterLimits& limits);

/// A value below all eigenvalues, from the coefficients of a survey without a filter and its `lowest` Ritz value.
double bound_far_end(const Eigen::MatrixXd& tridiagonal, double last_beta, Index n, double lowest, double norm);

}  // namespace dspmv
