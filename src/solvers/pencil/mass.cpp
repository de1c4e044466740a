#include "solvers/pencil/mass.hpp"

#include "solvers/eigen/survey.hpp"
#include "solvers/krylov/sturm.hpp"
#include "solvers/pencil/quadrature.hpp"

namespace dspmv {

template <Scalar T>
bool shows_negative_mass(Operator<T>& mass, const Vector<T>& roots_of_diagonal) {
  constexpr int most_steps = 300;  // a singular M never rules it out
  Vector<T> diagonal = copy_of(roots_of_diagonal);
  multiply_each(diagonal, roots_of_diagonal);
  Jacobi<T> scaling(std::move(diagonal));
  // Each row must have a like share of the first Lanczos vector, whatever its mass.
  Vector<T> start = random_vector<T>(mass.context(), mass.domain(), random_for(Purpose::probe, 0));
  multiply_each(start, roots_of_diagonal);

  LanczosRecurrence<T> lanczos(mass, std::move(start), [&](Vector<T>& r, Vector<T>& z) { scaling.apply(r, z); });
  SturmSequence negative(by_precision<T>(1e-4, 1e-9), mass.domain().total());
  for (int step = 0; step < most_steps && lanczos.beta() > 0 && !negative.is_ruled_out(); ++step) {
    const double alpha = lanczos.step();
    negative.add(-alpha, lanczos.beta());
    if (negative.is_passed()) return true;
  }
  return false;
}

template <Scalar T>
MassPower<T>::MassPower(Operator<T>* mass, const Vector<T>& roots_of_diagonal, double power)
    : scaling_(copy_of(roots_of_diagonal)), scaled_mass_({&scaling_, mass, &scaling_}) {
  if (mass == nullptr) return;
  const Quadrature quadrature = quadrature_of(scaled_mass_, 300);
  const Index n = mass->domain().total();
  const double least = quadrature.nodes.minCoeff();
  const double most = quadrature.nodes.maxCoeff();
  const Interval spectrum{bound_far_end(quadrature.tridiagonal, quadrature.last_beta, n, least, std::abs(least)),
                          -bound_far_end(-quadrature.tridiagonal, quadrature.last_beta, n, -most, most)};
  if (spectrum.low <= 1e-4 * spectrum.high) {
    throw SharedError(bad_input("the mass matrix is singular or nearly so, and products alone cannot invert it"));
  }
  // The coefficients fall at the rate that the singularity at 0 allows.
  const double rate = std::acosh(spectrum.center() / spectrum.radius());
  const auto terms = static_cast<int>(-std::log(std::numeric_limits<Real<T>>::epsilon()) / rate) + 2;
  series_ = std::make_unique<ChebyshevSeries<T>>(scaled_mass_, spectrum, terms,
                                                 [=](double value) { return std::pow(value, power); });
}

DSPMV_INSTANTIATE(shows_negative_mass);
DSPMV_INSTANTIATE_CLASS(MassPower);

}  // namespace dspmv
