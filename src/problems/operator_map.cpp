#include "problems/operator_map.hpp"

#include <limits>
#include <numbers>

#include "dist/vector/basis.hpp"
#include "dist/vector/norms.hpp"

namespace dspmv {
namespace {

/// Collective. The mean of the squared magnitudes of its elements is 1/3.
template <Scalar T>
Basis<T> random_vector(const Context& context, const Layout& layout, int number) {
  Basis<T> vector(context, layout, 1);
  vector.randomize(0, random_for(Purpose::probe, number));
  return vector;
}

/// Collective.
template <Scalar T>
int exponent_of(Operator<T>& a, double least) {
  Basis<T> x = random_vector<T>(a.context(), a.domain(), 0);
  Vector<T> y(a.context(), a.range());
  a.multiply(x[0], y.block(), {});
  const double largest = larger_or_nan(max_norm(y), least);
  if (largest == 0) return 0;
  // A product is scaled only once it is complete, so its terms need room on both sides.
  constexpr int widest = std::numeric_limits<Real<T>>::max_exponent - 40;
  if (std::isfinite(largest) && std::abs(std::ilogb(largest)) <= widest) return std::ilogb(largest);
  throw SharedError(
      bad_input("the operator has a norm of about {:.1e}, and solvers in {} take {:.0e} to {:.0e}; scale it", largest,
                precision_name<T>, std::ldexp(1.0, -widest), std::ldexp(1.0, widest)));
}

template <Scalar T>
struct Form {
  Accumulator<T> value;  ///< u^H A v
  double length;         ///< |A v|
};

/// Collective.
template <Scalar T>
Form<T> form_of(Basis<T>& u, Operator<T>& a, Basis<T>& v) {
  const Context& context = a.context();
  Vector<T> product(context, a.range());
  a.multiply(v[0], product.block(), {});
  Buffer<Accumulator<T>> record(*context.device, Projection<T>{.count = 1}.size());
  const Projection<T> projection{record.data(), 1};
  u.project(0, product.block(), projection);
  const std::vector<Accumulator<T>> sums = context.fetch(projection.sums());
  return {sums[0], std::sqrt(real_part(sums[1]))};
}

template <Scalar T>
Error mismatch_of(bool has_one_product, double share_of_norm) {
  const std::string fault = has_one_product
                                ? fmt::format("the operator is not {}, as one with a single product must be",
                                              is_complex<T> ? "Hermitian" : "symmetric")
                                : fmt::format("the operator's second product is not the {} of its first",
                                              is_complex<T> ? "adjoint (the conjugate transpose)" : "transpose");
  return bad_input("{}: for random u and v, <u, A v> and <{} u, v> differ by {:.1e} of its norm", fault,
                   has_one_product ? "A" : adjoint_symbol<T>, share_of_norm);
}

}  // namespace

template <Scalar T>
NormalizedMap<T> OperatorMap<T>::normalized(const Normalization& needs) {
  const std::shared_ptr<Operator<T>>& back = needs.needs_adjoint ? adjoint_ : plain_;
  const int exponent = exponent_of(*plain_, needs.least_norm);
  NormalizedMap<T> a{exponent, std::make_unique<ScaledOperator<T>>(plain_, exponent)};
  if (!needs.needs_adjoint && !needs.needs_symmetry) return a;
  a.adjoint = std::make_unique<ScaledOperator<T>>(back, exponent);

  Basis<T> u = random_vector<T>(plain_->context(), this->rows(), 1);
  Basis<T> v = random_vector<T>(plain_->context(), this->cols(), 2);
  const Form<T> of_plain = form_of(u, *a.plain, v);
  const Form<T> of_adjoint = form_of(v, *a.adjoint, u);
  a.frobenius = std::numbers::sqrt3 * std::max(of_plain.length, of_adjoint.length);
  const double mismatch = magnitude(of_plain.value - conj(of_adjoint.value));
  const double slack =
      std::max<double>(std::sqrt(std::numeric_limits<Real<T>>::epsilon()), needs.tolerance.value_or(0));
  if (!needs.needs_adjoint) a.adjoint.reset();
  if (mismatch <= slack * a.frobenius) return a;
  throw SharedError(mismatch_of<T>(back == plain_, mismatch / a.frobenius));
}

DSPMV_INSTANTIATE_CLASS(OperatorMap);

}  // namespace dspmv
