#pragma once

#include "solvers/linear/jacobi.hpp"
#include "solvers/pencil/pencil.hpp"

namespace dspmv {

/// (A - pole M)^-1 M, for vectors whose rows are weighted by the roots of their masses. The operator is then nearly
/// normal if A is Hermitian, whatever the units of the unknowns, and Lagrange multipliers of any size drop out.
template <Scalar T>
class InvertedPencil {
 public:
  /// Collective. The references must outlive it.
  InvertedPencil(const Pencil<T>& pencil, Operator<T>& inverse)
      : weigh_(dividing_by(pencil, [](double mass) { return mass == 0 ? 0 : 1 / std::sqrt(mass); })),
        unweigh_(dividing_by(pencil, [](double mass) { return std::sqrt(mass); })),
        lift_({&inverse, pencil.mass, unweigh_.get()}),
        weighted_({weigh_.get(), &lift_}) {}

  [[nodiscard]] Operator<T>& weighted() { return weighted_; }

  /// The same, but its results are not weighted, and have all their rows.
  [[nodiscard]] Operator<T>& lift() { return lift_; }

 private:
  static std::unique_ptr<Operator<T>> dividing_by(const Pencil<T>& pencil, double (*divisor)(double)) {
    if (pencil.mass == nullptr) return nullptr;
    return std::make_unique<Jacobi<T>>(pencil.vector_of([&](auto i) { return divisor(pencil.scales.masses[i]); }));
  }

  std::unique_ptr<Operator<T>> weigh_;
  std::unique_ptr<Operator<T>> unweigh_;
  Product<T> lift_;
  Product<T> weighted_;
};

}  // namespace dspmv
