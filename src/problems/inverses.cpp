#include "problems/inverses.hpp"

#include "dist/matrix/symmetry.hpp"
#include "problems/rescaling.hpp"

namespace dspmv {
namespace {

/// A^-1, from the factors of A / 2^exponent. Unlike those, it says that it takes blocks, so no step may record it.
template <Scalar T>
class FactoredInverse final : public Operator<T> {
 public:
  FactoredInverse(const DistributedCsr<T>& a, int exponent, bool is_hermitian)
      : Operator<T>(*a.context, a.rows(), a.rows()),
        factors(divided_by_power_of_two(a.share(), exponent), is_hermitian),
        factor_(std::ldexp(Real<T>{1}, -exponent)) {}

  [[nodiscard]] Count bytes() const override { return factors.bytes(); }
  void reserve(int width) override { factors.reserve(width); }
  void multiply(Block<const T> x, Block<T> y, Epilogue<T> epilogue) override {
    factors.multiply(x, y, {factor_ * epilogue.alpha, epilogue.beta, epilogue.gamma});
  }

  Factorization<T> factors;

 private:
  Real<T> factor_;
};

}  // namespace

template <Scalar T>
std::shared_ptr<Operator<T>> Inverses<T>::operator()(const Attempt& attempt, bool is_optional) {
  if (attempt.method == LinearMethod::direct) return factors_ ? factors_ : factors_ = factorize(is_optional);
  if (attempt.preconditioner == Preconditioning::none) return nullptr;
  if (attempt.preconditioner == Preconditioning::given) return given_;
  if (!preconditioner_ || preconditioner_->kind() != attempt.preconditioner) {
    preconditioner_.reset();
    preconditioner_ = std::make_shared<Preconditioner<T>>(*a_, survey_, attempt.preconditioner, hints_);
  }
  return preconditioner_;
}

template <Scalar T>
std::shared_ptr<Operator<T>> Inverses<T>::factorize(bool is_optional) {
  // It would see only one triangle, so the survey's word is not enough.
  const bool is_hermitian = survey_.is_hermitian && !find_asymmetry(a_->csr(), false);
  auto inverse = std::make_shared<FactoredInverse<T>>(a_->csr(), exponent_to_remove<T>(a_->exponent()), is_hermitian);
  const FactorForecast& forecast = inverse->factors.forecast();
  if (is_optional && forecast.fits() && !forecast.is_affordable(a_->rows().comm().size())) {
    throw SharedError(bad_input("the factors would take {:.1e} operations; --method direct insists", forecast.flops));
  }
  inverse->factors.factorize();
  factor_summary_ = {forecast, inverse->factors.null_pivots()};
  return inverse;
}

template <Scalar T>
std::optional<HierarchySummary> Inverses<T>::hierarchy(const Attempt& attempt) const {
  const auto* used = attempt.preconditioner == Preconditioning::amg ? preconditioner_.get()
                                                                    : dynamic_cast<Preconditioner<T>*>(given_.get());
  return used == nullptr ? std::nullopt : used->hierarchy();
}

DSPMV_INSTANTIATE_CLASS(Inverses);

}  // namespace dspmv
