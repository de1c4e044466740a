#include "solvers/eigen/sharpen.hpp"

namespace dspmv {

template <WideScalar V>
double sharpen(Ritz<V>& ritz, int i, const Eigen::VectorXd& gaps, double scale, double goal) {
  const double plain = scale * ritz.residual(i);
  if (plain <= goal) return plain;

  // A pair can help only if it is nearer than it is accurate.
  std::vector<int> members{i};
  for (int j = 0; j < gaps.size(); ++j) {
    if (gaps[j] < std::max(goal, scale * ritz.residual(i + 1 + j))) members.push_back(i + 1 + j);
  }
  if (members.size() == 1) return plain;

  const Count size = std::ssize(members);
  DenseMatrix<V> residuals = DenseMatrix<V>::Zero(ritz.couplings.rows() + size, size);
  residuals.topRows(ritz.couplings.rows()) = scale * ritz.couplings(Eigen::indexing::all, members);
  for (Count j = 1; j < size; ++j) residuals.bottomRows(size)(j, j) = gaps[members[j] - i - 1];
  DenseVector<V> blend = least_singular_vector<V>(residuals);
  const double sharpened = residuals.lazyProduct(blend).norm();
  if (!std::islessequal(sharpened, goal)) return plain;

  // The reflection that takes the first member to the blend, up to a sign or a phase.
  blend[0] += phase_of(blend[0]);
  blend.normalize();
  for (DenseMatrix<V>* columns : {&ritz.right, &ritz.left, &ritz.couplings}) {
    const DenseVector<V> along = (*columns)(Eigen::indexing::all, members).lazyProduct(blend);
    for (Count j = 0; j < size; ++j) columns->col(members[j]) -= 2.0 * Eigen::numext::conj(blend[j]) * along;
  }
  return sharpened;
}

DSPMV_INSTANTIATE_WIDE(sharpen);

}  // namespace dspmv
