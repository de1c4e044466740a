#include "solvers/eigen/survey.hpp"

#include "solvers/krylov/sturm.hpp"

namespace dspmv {
namespace {

/// Whether a minority of the values lies far beyond the rest at the unwanted end, as penalties on the diagonal do. A
/// filter would have to span the gap, where Lanczos steps over it.
template <WideScalar V>
bool has_far_outliers(const Ritz<V>& ritz) {
  constexpr double far = 30;
  const Count size = ritz.levels.size();
  for (Count bulk = size / 3 + 1; bulk < size; ++bulk) {
    const double gap = ritz.levels[bulk - 1] - ritz.levels[bulk];
    if (gap > far * (ritz.levels[0] - ritz.levels[bulk - 1])) return ritz.right.row(0).head(bulk).squaredNorm() > 0.5;
  }
  return false;
}

template <WideScalar V>
double values_near(const Ritz<V>& ritz, int i, Index n) {
  return static_cast<double>(n) * std::norm(ritz.right(0, i));
}

/// Just beyond the lowest Ritz value that stands for more than a single, isolated eigenvalue.
template <WideScalar V>
double far_end_of_bulk(const Ritz<V>& ritz, Index n) {
  const auto is_isolated = [&](int i) {
    return ritz.residual(i) < 0.01 * (ritz.levels[i - 1] - ritz.levels[i]) && values_near(ritz, i, n) < 4;
  };
  auto low = static_cast<int>(ritz.levels.size()) - 1;
  while (low > 0 && is_isolated(low)) --low;
  return ritz.levels[low] - ritz.residual(low);
}

}  // namespace

template <WideScalar V>
Survey read_survey(const Ritz<V>& ritz, const Filter& used, Which which, Index n, double count, double resolution) {
  if (used.degree() == 1 && has_far_outliers(ritz)) return {used, true};
  const auto size = static_cast<int>(ritz.levels.size());
  const auto level = [&](int i) { return used.preimage(ritz.levels[i]); };
  const auto weight = [&](int i) { return values_near(ritz, i, n); };
  constexpr double weight_of_noise = 1e-6;  // as of a copy that rounding has fed in

  int last = 0;  // of the Ritz values that stand for `count` eigenvalues
  for (double seen = 0; last < size; ++last) {
    seen += weight(last);
    if (seen >= count) break;
  }
  int next = last + 1;
  while (next < size && (level(next) > level(last) - resolution || weight(next) < weight_of_noise)) ++next;
  if (next >= size) return {used, true};

  const double cut = (level(last) + level(next)) / 2;
  const int wanted = Filter::degree_for(which, cut, level(0), used.far());
  // A value that the survey was too short to show must not overflow under the next filter.
  const int degree = std::min(wanted, (used.degree() * size / 3) | 1);
  const bool top_stands_alone = ritz.residual(0) < 0.01 * (ritz.levels[0] - ritz.levels[next]);
  const bool is_resolved = degree == wanted && (last > 0 || top_stands_alone);
  return {{which, degree, level(0), used.far()}, is_resolved || degree <= used.degree(), cut};
}

template <WideScalar V>
std::optional<Filter> strengthen(const Ritz<V>& ritz, const Survey& survey, Which which, Index n,
                                 const FilterLimits& limits) {
  const double top = ritz.levels[limits.outliers];
  if (top <= survey.cut) return std::nullopt;
  const double bound = survey.filter.far();
  const double likely_far = far_end_of_bulk(ritz, n);
  for (int degree = limits.degree | 1; degree > 1 && degree >= survey.filter.degree(); degree -= 2) {
    // A narrower interval damps better. Lanczos steps over the few levels beyond it, as long as they gain no more.
    const double reach = std::cosh(std::acosh(limits.gain) / degree);  // in radii
    const double far = std::max(bound, std::min(likely_far, (2 * bound + (reach - 1) * survey.cut) / (reach + 1)));
    const double growth = degree * Filter::growth_per_degree(which, survey.cut, top, far);
    if (std::cosh(growth) > limits.gain) continue;
    const Filter filter(which, degree, top, far, std::max(growth, Filter::gentle_growth));
    if (filter.image(ritz.levels[0]) <= limits.gain_of_outliers) return filter;
  }
  return std::nullopt;
}

double bound_far_end(const Eigen::MatrixXd& tridiagonal, double last_beta, Index n, double lowest, double norm) {
  for (double margin = 1e-3 * norm + std::numeric_limits<double>::min();; margin *= 1.2) {
    SturmSequence below(margin - lowest, n);
    for (Count i = 0; i < tridiagonal.rows(); ++i) {
      below.add(-tridiagonal(i, i), i + 1 < tridiagonal.rows() ? std::abs(tridiagonal(i, i + 1)) : last_beta);
    }
    if (below.is_ruled_out()) return lowest - margin;
  }
}

DSPMV_INSTANTIATE_WIDE(read_survey);
DSPMV_INSTANTIATE_WIDE(strengthen);

}  // namespace dspmv
