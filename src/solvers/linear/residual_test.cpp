#include "solvers/linear/residual_test.hpp"

#include "dist/vector/norms.hpp"

namespace dspmv {

template <Scalar T>
NormPair ResidualTest<T>::norms_of(View<const T> column) const {
  const Context& context = a_.context();
  Vector<T> scaled(context, a_.range());
  context.device->copy(scaled.view().data, column.data, column.bytes());
  divide_each(scaled, sizes_.lengths);
  return {root_of_squares(context, column), two_norm(scaled)};
}

template <Scalar T>
MultiVector<T> ResidualTest<T>::residual(const MultiVector<T>& b, const MultiVector<T>& x) {
  MultiVector<T> r = b.another();
  products_.apply(a_, x, r);
  xpay(b, -1, r);
  return r;
}

template <Scalar T>
void ResidualTest<T>::measure(const MultiVector<T>& b, const MultiVector<T>& x, std::span<Fit> fits) {
  MultiVector<T> work = residual(b, x);
  for (int j = 0; j < b.width(); ++j) fits[j] = {fits[j].rhs, norms_of(work[j])};
  const auto meets_tolerance = [&](const Fit& fit) { return fit.excess(tolerance_) <= 1; };
  if (std::ranges::all_of(fits, meets_tolerance)) return;

  work.assign(x);
  sizes_.multiply_magnitudes(work);
  MultiVector<T> magnitudes_of_b = b.zeros();
  for (int j = 0; j < b.width(); ++j) b.kernels().keep_largest(b[j], magnitudes_of_b[j]);
  axpy(1, magnitudes_of_b, work);
  for (int j = 0; j < b.width(); ++j) {
    const auto [given, scaled] = norms_of(work[j]);
    if (meets_tolerance(fits[j]) || !std::isfinite(given + scaled)) continue;
    fits[j].rounding = {rounding_share * given, rounding_share * scaled};
  }
}

template <Scalar T>
double ResidualTest<T>::find_weights(NormPair allowed, View<T> weights) const {
  const Context& context = a_.context();
  const double length = allowed.scaled > 0 ? allowed.given / allowed.scaled : 0;
  context.device->template kernels<T>().csr().factors_to_reach(length, sizes_.lengths.view(), weights.data);
  return largest_magnitude<T>(context, weights);
}

DSPMV_INSTANTIATE_CLASS(ResidualTest);

}  // namespace dspmv
