#pragma once

#include "solvers/krylov/krylov.hpp"

namespace dspmv {

/// Rounding keeps feeding new copies of a repeated value into a Krylov space. Their Ritz values tie with those of the
/// old copies long before their vectors are good, so that every Ritz vector is a blend and none ever converges.
///
/// This finds the blend of pair `i` and the later ones whose residual is least, and makes it pair `i` if that meets
/// `goal`. `gaps` are what each later pair would add to the residual, in the goal's units, into which `scale` turns
/// the couplings. Returns the residual that pair `i` then has. The pairs are no longer fit for a restart.
template <WideScalar V>
double sharpen(Ritz<V>& ritz, int i, const Eigen::VectorXd& gaps, double scale, double goal);

}  // namespace dspmv
