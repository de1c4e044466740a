#include "verify/least_squares_check.hpp"

#include <numeric>

#include "verify/backward_error_check.hpp"

namespace dspmv {
namespace {

/// The columns of the panel that A^H is applied to.
constexpr int of_b = 0;
constexpr int of_r = 1;

Extended norm_of(Count size, const auto& element) {
  const std::vector<Extended> parts = map_ranges(size, [&](Range part) {
    Extended squares = 0;
    for (Index i = part.begin; i < part.end; ++i) squares += squared_magnitude(element(i) * Extended{1});
    return squares;
  });
  return std::sqrt(std::accumulate(parts.begin(), parts.end(), Extended{0}));
}

template <WideScalar V>
Extended norm_of(const std::vector<V>& x) {
  return norm_of(std::ssize(x), [&](Index i) { return x[i]; });
}

template <WideScalar V>
Extended norm_of(const Panel<V>& panel, int column) {
  return norm_of(panel.rows(), [&](Index i) { return panel.at(i, column); });
}

/// The tests are of the matrix [A; damp I] D, the unknowns x / D, and the residual [r; -damp x].
template <Scalar T>
void check_optimality(const ReferenceOperator<T>& a, const LeastSquaresClaim<Wide<T>>& claim,
                      const typename ReferenceOperator<T>::Products& products, Extended norm_of_r, Extended noise_of_r,
                      double tolerance, Verdict& verdict) {
  const Index n = a.shape().cols;
  const Extended damp = claim.damp;
  const auto length = [&](Index j) { return std::sqrt(a.squares(j) + damp * damp); };
  const auto scale = [&](Index j) { return claim.scales_columns && length(j) > 0 ? 1 / length(j) : 1; };
  const Extended frobenius = norm_of(n, [&](Index j) { return scale(j) * length(j); });
  verdict.compare(std::max<Extended>(claim.matrix_norm, frobenius), frobenius, 1e-3 * frobenius,
                  [] { return "the estimate of the norm"; });
  Extended longest = 0;
  for (Index j = 0; j < n; ++j) longest = std::max(longest, scale(j) * length(j));
  const Extended norm = std::max<Extended>(claim.matrix_norm, longest);

  const Panel<Wide<T>>& images = products.adjoint.panel;
  const Extended two_norm = claim.scales_columns ? norm : std::min(norm, products.norm + damp);
  const Extended gradient =
      norm_of(n, [&](Index j) { return scale(j) * (images.at(j, of_r) - damp * damp * claim.x[j]); });
  const Extended residual = std::hypot(norm_of_r, damp * norm_of(claim.x));
  const Extended unknowns = norm_of(n, [&](Index j) { return claim.x[j] / scale(j); });

  // The recurrences drift from the true residual like a random walk. Twice the tolerance allows for their estimates.
  const Extended drift = noise_of_r + rounding_growth<T>(8 + 2 * std::lround(std::sqrt(claim.iterations))) *
                                          (claim.rhs_norm + longest * unknowns);
  const Extended bound_if_solved = 2 * tolerance * (claim.rhs_norm + norm * unknowns) + drift;
  const Extended bound_if_optimal = 2 * tolerance * norm * residual + two_norm * drift;
  if (residual * bound_if_optimal < gradient * bound_if_solved) {
    verdict.compare(residual, 0, bound_if_solved, [] { return "the scaled residual"; });
  } else {
    verdict.compare(gradient, 0, bound_if_optimal,
                    [] { return fmt::format("the scaled norm of {} r", adjoint_symbol<T>); });
  }
}

}  // namespace

template <Scalar T>
Verdict check_least_squares(const ReferenceOperator<T>& a, const LeastSquaresClaim<Wide<T>>& claim) {
  Verdict verdict;
  const Panel<Wide<T>> x(a.shape().cols, 1, [&](Index j, int /*one*/) { return claim.x[j]; });
  Panel<Wide<T>> sides(a.shape().rows, 2);
  const auto products = a.apply(x, sides, [&](Range rows, const Panel<Wide<T>>& ax) {
    for (Index i = rows.begin; i < rows.end; ++i) {
      sides.at(i, of_b) = claim.b[i];
      sides.at(i, of_r) = claim.b[i] - ax.at(i, 0);
    }
  });
  const Extended norm_of_r = norm_of(sides, of_r);

  const Extended rhs_norm = norm_of(claim.b);
  const Extended growth = rounding_growth<T>(4) + rounding_growth<Wide<T>>(a.shape().rows + a.shape().cols);
  const auto compare = [&](Extended reported, Extended expected, Extended noise, std::string_view name) {
    verdict.compare(reported, expected, noise + growth * expected, [&] { return name; });
  };
  const Extended noise_of_r = products.plain.noise[0] + rounding_growth<T>(4) * rhs_norm;
  compare(claim.rhs_norm, rhs_norm, 0, "the scaled norm of b");
  compare(claim.residual_norm, norm_of_r, noise_of_r, "the scaled norm of the residual");
  compare(claim.first_alpha * rhs_norm, norm_of(products.adjoint.panel, of_b),
          products.adjoint.noise[of_b] + rhs_norm * std::sqrt(std::numeric_limits<Real<T>>::min()),
          fmt::format("the scaled norm of {} b", adjoint_symbol<T>));
  if (claim.tolerance) check_optimality(a, claim, products, norm_of_r, noise_of_r, *claim.tolerance, verdict);
  if (claim.certificate) check_backward_errors(a, claim, *claim.certificate, verdict);
  return verdict;
}

DSPMV_INSTANTIATE(check_least_squares);

}  // namespace dspmv
