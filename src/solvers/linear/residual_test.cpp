#include "solvers/linear/residual_test.hpp"

#include "dist/vector/norms.hpp"

namespace dspmv {
namespace {

/// Up to this, the tolerance leaves x enough digits.
constexpr double harmless_contrast = 100;

/// Collective. |X|
template <Scalar T>
MultiVector<T> magnitudes_in(const MultiVector<T>& x) {
  MultiVector<T> magnitudes = x.zeros();
  for (int j = 0; j < x.width(); ++j) x.kernels().keep_largest(x[j], magnitudes[j]);
  return magnitudes;
}

}  // namespace

template <Scalar T>
ResidualTest<T>::ResidualTest(Operator<T>& a, RowSizes<T> sizes, double tolerance, double contrast)
    : a_(a),
      sizes_(std::move(sizes)),
      tolerance_(std::max(tolerance, rounding_share)),
      contrast_(std::min(contrast, 1 / epsilon)),  // beyond which no residual could meet it
      longest_row_(max_norm(sizes_.lengths)) {}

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
  for (int j = 0; j < b.width(); ++j) {
    fits[j] = {fits[j].rhs, norms_of(work[j])};
    if (contrast_ <= harmless_contrast) continue;
    const double size = std::max(fits[j].rhs.scaled, root_of_squares(a_.context(), x[j]));
    fits[j].soft_forces = size * harmless_contrast / contrast_;
  }
  const auto meets_tolerance = [&](const Fit& fit) { return fit.worst_excess(tolerance_) <= 1; };
  if (std::ranges::all_of(fits, meets_tolerance)) return;

  work = magnitudes_in(x);
  sizes_.multiply_magnitudes(work);
  axpy(1, magnitudes_in(b), work);
  for (int j = 0; j < b.width(); ++j) {
    const auto [given, scaled] = norms_of(work[j]);
    if (meets_tolerance(fits[j]) || !std::isfinite(given + scaled)) continue;
    fits[j].rounding = {rounding_share * given, rounding_share * scaled};
  }
}

template <Scalar T>
MultiVector<T> ResidualTest<T>::probed_for(const MultiVector<T>& x) const {
  MultiVector<T> probed = x.copy();
  if (contrast_ * epsilon < 1e-3) return probed;
  // Rounding may have cut a stiff part off. It then stays near 0, where no rounding moves it, so all of x is lifted.
  std::vector<double> lifts(x.width());
  for (int j = 0; j < x.width(); ++j) lifts[j] = largest_magnitude(a_.context(), x[j]) / 2;
  axpy(Reals(a_.context(), lifts), ones_like(x), probed);
  return probed;
}

template <Scalar T>
MultiVector<T> ResidualTest<T>::perturbation(const MultiVector<T>& solution) {
  const MultiVector<T> x = probed_for(solution);
  MultiVector<T> signs = x.zeros();
  MultiVector<T> result = magnitudes_in(x);
  axpy(epsilon / 2, x, signs);
  for (int j = 0; j < x.width(); ++j) x.kernels().divide(signs[j], result[j]);
  sizes_.multiply_magnitudes(result);
  multiply_each(signs, result, result);
  return result;
}

template <Scalar T>
double ResidualTest<T>::find_weights(double length, View<T> weights) const {
  const Context& context = a_.context();
  context.device->template kernels<T>().csr().factors_to_reach(length, sizes_.lengths.view(), weights.data);
  return largest_magnitude<T>(context, weights);
}

template <Scalar T>
MultiVector<T> ResidualTest<T>::ones_like(const MultiVector<T>& x) const {
  MultiVector<T> ones = x.another();
  for (int j = 0; j < x.width(); ++j) std::ignore = find_weights(0, ones[j]);  // no row is shorter
  return ones;
}

DSPMV_INSTANTIATE_CLASS(ResidualTest);

}  // namespace dspmv
