#include "solvers/survey.hpp"

namespace dspmv {

Survey read_survey(const Ritz& ritz, const Filter& used, Which which, Index n, double count, double resolution) {
  const auto size = static_cast<int>(ritz.levels.size());
  const auto level = [&](int i) { return used.preimage(ritz.levels[i]); };

  int last = 0;  // of the Ritz values that stand for `count` eigenvalues
  for (double seen = 0; last < size; ++last) {
    seen += static_cast<double>(n) * ritz.right(0, last) * ritz.right(0, last);
    if (seen >= count) break;
  }
  int next = last + 1;
  while (next < size && level(next) > level(last) - resolution) ++next;
  if (next >= size) return {used, true};

  const int wanted = Filter::degree_for(which, (level(last) + level(next)) / 2, level(0), used.far());
  // A value that the survey was too short to show must not overflow under the next filter.
  const int degree = std::min(wanted, (used.degree() * size / 3) | 1);
  const bool top_stands_alone = ritz.residuals[0] < 0.01 * (ritz.levels[0] - ritz.levels[next]);
  const bool is_resolved = degree == wanted && (last > 0 || top_stands_alone);
  return {{which, degree, level(0), used.far()}, is_resolved || degree <= used.degree()};
}

}  // namespace dspmv
