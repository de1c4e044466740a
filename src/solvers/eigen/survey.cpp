#include "solvers/eigen/survey.hpp"

#include "solvers/krylov/sturm.hpp"

namespace dspmv {
namespace {

/// Whether a minority of the values lies far beyond the rest at the unwanted end, as penalties on the diagonal do. A
/// filter would have to span the gap, where Lanczos steps over it.
bool has_far_outliers(const Ritz& ritz) {
  constexpr double far = 30;
  const Count size = ritz.levels.size();
  for (Count bulk = size / 3 + 1; bulk < size; ++bulk) {
    const double gap = ritz.levels[bulk - 1] - ritz.levels[bulk];
    if (gap > far * (ritz.levels[0] - ritz.levels[bulk - 1])) return ritz.right.row(0).head(bulk).squaredNorm() > 0.5;
  }
  return false;
}

}  // namespace

Survey read_survey(const Ritz& ritz, const Filter& used, Which which, Index n, double count, double resolution) {
  if (used.degree() == 1 && has_far_outliers(ritz)) return {used, true};
  const auto size = static_cast<int>(ritz.levels.size());
  const auto level = [&](int i) { return used.preimage(ritz.levels[i]); };
  const auto weight = [&](int i) { return static_cast<double>(n) * ritz.right(0, i) * ritz.right(0, i); };
  constexpr double weight_of_noise = 1e-6;  // as of a copy that rounding has fed in

  int last = 0;  // of the Ritz values that stand for `count` eigenvalues
  for (double seen = 0; last < size; ++last) {
    seen += weight(last);
    if (seen >= count) break;
  }
  int next = last + 1;
  while (next < size && (level(next) > level(last) - resolution || weight(next) < weight_of_noise)) ++next;
  if (next >= size) return {used, true};

  const int wanted = Filter::degree_for(which, (level(last) + level(next)) / 2, level(0), used.far());
  // A value that the survey was too short to show must not overflow under the next filter.
  const int degree = std::min(wanted, (used.degree() * size / 3) | 1);
  const bool top_stands_alone = ritz.residual(0) < 0.01 * (ritz.levels[0] - ritz.levels[next]);
  const bool is_resolved = degree == wanted && (last > 0 || top_stands_alone);
  return {{which, degree, level(0), used.far()}, is_resolved || degree <= used.degree()};
}

double bound_far_end(const DenseMatrix& tridiagonal, double last_beta, Index n, double lowest, double norm) {
  for (double margin = 1e-3 * norm + std::numeric_limits<double>::min();; margin *= 1.2) {
    SturmSequence below(margin - lowest, n);
    for (Count i = 0; i < tridiagonal.rows(); ++i) {
      below.add(-tridiagonal(i, i), i + 1 < tridiagonal.rows() ? std::abs(tridiagonal(i, i + 1)) : last_beta);
    }
    if (below.is_ruled_out()) return lowest - margin;
  }
}

}  // namespace dspmv
