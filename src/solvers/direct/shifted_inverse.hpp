#pragma once

#include <complex>

#include "solvers/direct/host_factors.hpp"

namespace dspmv {

/// A matrix, divided by 2^exponent.
template <Scalar T>
struct ScaledCsr {
  const DistributedCsr<T>* rows = nullptr;
  int exponent = 0;
};

/// (A - shift M)^-1, for one shift after another. It takes one vector at a time. The members that are not const are
/// collective.
template <Scalar T>
class ShiftedInverse : public Operator<T> {
 public:
  [[nodiscard]] virtual const FactorForecast& forecast() const = 0;

  /// Factorises, unless it has that shift already. A shift is real if T is, or if the pencil is Hermitian.
  void shift_to(std::complex<double> shift) {
    if (factorizations_ > 0 && shift == shift_) return;
    shift_ = shift;
    ++factorizations_;
    pivots_ = factorize(shift);
  }

  /// The same, but it leaves a shift that makes the matrix singular by growing multiples of `nudge`. Returns the shift.
  std::complex<double> shift_beside(std::complex<double> shift, double nudge) {
    constexpr int most_nudges = 6;
    shift_to(shift);
    for (int nudges = 0; pivots_.null > 0; ++nudges, nudge *= 32) {
      if (nudges == most_nudges) {
        throw SharedError(
            bad_input("A - s M is singular for every s, as it is if an unknown has neither stiffness nor mass"));
      }
      shift_to(shift + nudge);
    }
    return shift_;
  }

  [[nodiscard]] std::complex<double> shift() const { return shift_; }
  [[nodiscard]] int factorizations() const { return factorizations_; }

  /// Of a Hermitian pencil.
  [[nodiscard]] Count negative_pivots() const { return pivots_.negative; }

  /// Of a pencil that is not Hermitian. It follows the shifts of this, which must outlive it.
  [[nodiscard]] virtual std::unique_ptr<Operator<T>> adjoint() = 0;

  [[nodiscard]] bool is_foreign() const override { return true; }
  void reserve(int /*width*/) override {}

 protected:
  using Operator<T>::Operator;

 private:
  virtual Pivots factorize(std::complex<double> shift) = 0;

  std::complex<double> shift_;
  int factorizations_ = 0;
  Pivots pivots_;
};

/// Collective. Only orders the matrices, of which it keeps a copy on the hosts. M is the identity if it has no rows,
/// and else is spread as A is.
template <Scalar T>
std::unique_ptr<ShiftedInverse<T>> make_shifted_inverse(ScaledCsr<T> a, ScaledCsr<T> mass, bool is_hermitian);

}  // namespace dspmv
