#pragma once

#include "solvers/krylov/dense_matrix.hpp"
#include "solvers/krylov/lanczos_recurrence.hpp"

namespace dspmv {

/// A coarse picture of a spectrum, from the Lanczos coefficients of a random vector.
struct Quadrature {
  Eigen::MatrixXd tridiagonal;
  double last_beta = 0;
  Eigen::VectorXd nodes{};    ///< Its eigenvalues, ascending.
  Eigen::VectorXd weights{};  ///< About the share of the spectrum that each stands for.

  /// About the share that lies below a value.
  [[nodiscard]] double share_below(double value) const {
    double share = 0;
    for (Count i = 0; i < nodes.size(); ++i) {
      // Each weight is spread out to the middles between the nodes.
      const double from = (nodes[std::max<Count>(i - 1, 0)] + nodes[i]) / 2;
      const double to = (nodes[i] + nodes[std::min<Count>(i + 1, nodes.size() - 1)]) / 2;
      if (value > from) share += weights[i] * (value >= to ? 1 : (value - from) / (to - from));
    }
    return share;
  }
};

/// Collective. For a Hermitian operator.
template <Scalar T>
Quadrature quadrature_of(Operator<T>& a, int most_steps) {
  LanczosRecurrence<T> lanczos(a, random_vector<T>(a.context(), a.domain(), random_for(Purpose::probe, 0)),
                               [](Vector<T>& r, Vector<T>& z) { z.assign(r); });
  Eigen::MatrixXd tridiagonal = Eigen::MatrixXd::Zero(most_steps + 1, most_steps + 1);
  int steps = 0;
  for (; steps < most_steps && lanczos.beta() > 0; ++steps) {
    tridiagonal(steps, steps) = lanczos.step();
    tridiagonal(steps, steps + 1) = lanczos.beta();
  }
  Quadrature quadrature{tridiagonal.topLeftCorner(steps, steps), lanczos.beta()};
  const Decomposition<double> ritz = decompose<double>(a.context().comm, quadrature.tridiagonal, 1);
  quadrature.nodes = ritz.values;
  quadrature.weights = ritz.right.row(0).cwiseAbs2();
  return quadrature;
}

}  // namespace dspmv
